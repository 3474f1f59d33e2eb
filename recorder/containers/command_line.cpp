#include "containers/command_line.h"

#include <filesystem>

#include "log_layout.h"

namespace whittle::recorder {
namespace {

// In a list of short flags, each letter is followed by its long name.
struct Grammar {
  std::string_view switches;
  std::string_view valued;
  std::string_view letters;
};

constexpr Grammar kClient{
    "--debug --tls --tlsverify --remote --version --help",
    "--config --context --host --log-level --tlscacert --tlscert --tlskey --root --runroot "
    "--runtime --storage-driver --cgroup-manager --connection --url",
    "D--debug c--context H--host l--log-level v--version h--help"};

constexpr Grammar kCompose{"--compatibility --all-resources --version --help",
                           "--file --project-name --project-directory --profile --env-file --ansi "
                           "--progress --parallel",
                           "f--file p--project-name"};

constexpr Grammar kStart{
    "--detach --interactive --tty --no-TTY --no-tty --rm --init --privileged --read-only "
    "--publish-all --quiet --no-healthcheck --oom-kill-disable --sig-proxy --replace --no-deps "
    "--service-ports --use-aliases --remove-orphans --quiet-pull --build --no-hosts",
    "--add-host --annotation --attach --cap-add --cap-drop --cgroup-parent --cgroupns --cidfile "
    "--cpu-period --cpu-quota --cpu-shares --cpus --cpuset-cpus --cpuset-mems --detach-keys "
    "--device --device-cgroup-rule --dns --dns-option --dns-search --domainname --entrypoint --env "
    "--env-file --expose --gpus --group-add --health-cmd --health-interval --health-retries "
    "--health-start-period --health-timeout --hostname --ip --ip6 --ipc --label --link "
    "--log-driver --log-opt --mac-address --memory --memory-reservation --memory-swap "
    "--memory-swappiness --mount --name --net --network --network-alias --oom-score-adj --pid "
    "--pids-limit --platform --publish --pull --restart --runtime --security-opt --shm-size "
    "--stop-signal --stop-timeout --storage-opt --sysctl --tmpfs --ulimit --user --userns --uts "
    "--volume --volumes-from --workdir",
    "d--detach i--interactive t--tty T--no-TTY P--publish-all q--quiet a--attach c--cpu-shares "
    "e--env h--hostname l--label m--memory p--publish u--user v--volume w--workdir"};

std::string long_name(const Grammar& grammar, char letter) {
  const std::string all = " " + std::string(grammar.letters) + " ";
  const size_t at = all.find(std::string{' ', letter, '-'});
  return at == std::string::npos ? "" : all.substr(at + 2, all.find(' ', at + 1) - at - 2);
}

// Reads the flags that start at argv[at], and stops at the first other word.
bool read_flags(const Grammar& grammar, const Words& argv, size_t& at, Words& written,
                std::vector<CommandLine::Flag>& flags) {
  for (; at < argv.size() && argv[at].size() > 1 && argv[at][0] == '-'; ++at) {
    const size_t first = at;
    const std::string& word = argv[at];
    if (word == "--") return ++at, true;
    std::string name = word.substr(0, word.find('='));
    size_t end = name.size();  // of the name, in the word
    if (word[1] != '-') {
      // `-itv /a:/b` is three flags, and `-eA=1` is one.
      for (end = 2;; ++end) {
        name = long_name(grammar, word[end - 1]);
        if (end == word.size() || word[end] == '=' || !is_among(name, grammar.switches)) break;
        flags.push_back({name, "true"});
      }
    }
    if (end < word.size() && !name.empty()) {
      flags.push_back({name, word.substr(end + (word[end] == '=' ? 1 : 0))});
    } else if (is_among(name, grammar.switches)) {
      flags.push_back({name, "true"});
    } else if (is_among(name, grammar.valued) && at + 1 < argv.size()) {
      flags.push_back({name, argv[++at]});
    } else {
      return false;
    }
    for (size_t i = first; i <= at && name != "--entrypoint"; ++i) written.push_back(argv[i]);
  }
  return true;
}

}  // namespace

bool is_among(std::string_view word, std::string_view words) {
  return !word.empty() &&
         (" " + std::string(words) + " ").find(" " + std::string(word) + " ") != std::string::npos;
}

Words CommandLine::values_of(std::string_view name) const {
  Words values;
  for (const Flag& flag : flags) {
    if (flag.name == name && (flag.value != "false" || !is_among(name, kStart.switches)))
      values.push_back(flag.value);
  }
  return values;
}

std::optional<CommandLine> parse_command_line(const Words& argv) {
  CommandLine line;
  size_t at = 0;
  if (std::filesystem::path(argv.at(0)).filename() == "sudo") {
    while (is_among(argv.at(++at), WHITTLE_PLAIN_SUDO_FLAGS)) continue;
  }
  line.engine = at++;
  line.client.assign(argv.begin(), argv.begin() + static_cast<std::ptrdiff_t>(at));
  const auto take = [&](std::string_view word) { return at < argv.size() && argv[at] == word; };
  bool compose = std::filesystem::path(argv[line.engine]).filename() == "docker-compose";
  if (!compose && !read_flags(kClient, argv, at, line.client, line.client_flags))
    return std::nullopt;
  if (!compose && take("compose")) {
    line.client.push_back(argv[at++]);
    compose = true;
  }
  if (compose && !read_flags(kCompose, argv, at, line.client, line.client_flags))
    return std::nullopt;
  if (take("container")) ++at;
  line.command = at < argv.size() ? (compose ? "compose " : "") + argv[at++] : "help";
  if (is_among(line.command, "run create exec") || line.command == "compose run") {
    if (!read_flags(kStart, argv, at, line.flag_words, line.flags) || at == argv.size())
      return std::nullopt;
    line.subject = argv[at++];
  }
  line.rest.assign(argv.begin() + static_cast<std::ptrdiff_t>(at), argv.end());
  return line;
}

}  // namespace whittle::recorder

#include "containers/follow.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "containers/command_line.h"
#include "containers/visit.h"
#include "format.h"
#include "log_layout.h"
#include "session.h"

namespace whittle::recorder {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kToolsInside = "/.whittle-tools";

// These start nothing, and take nothing from the project.
constexpr std::string_view kOnlyManage =
    "help version info ps ls images inspect logs top stats port wait pull push tag login logout "
    "manifest network volume system prune rmi rm stop kill down search history";

// It ends a sentence that starts "it ran docker, which".
struct NotFollowed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The library answers this call itself.
void tell(char kind, const std::string& text) {
  [[maybe_unused]] const int ignored =
      access((std::string(kWordMessagePrefix) + kind + text).c_str(), F_OK);
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

[[noreturn]] void become(const std::string& program, Words words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  // A shell would take a file with no `#!` for a script.
  if (errno == ENOEXEC) execvp(program.c_str(), pointers.data());
  std::fprintf(stderr, "%s: %s\n", program.c_str(), std::strerror(errno));
  _exit(126);
}

// The client's children must not hand these to a container, where they would name nothing.
void leave_recorder() {
  const char* audit = std::getenv("LD_AUDIT");
  std::istringstream libraries(audit != nullptr ? audit : "");
  std::string others;
  for (std::string library; std::getline(libraries, library, ':');) {
    if (!library.ends_with("/libwhittle-record.so"))
      others += (others.empty() ? "" : ":") + library;
  }
  others.empty() ? unsetenv("LD_AUDIT") : setenv("LD_AUDIT", others.c_str(), 1);
  unsetenv(WHITTLE_FOLDER_VARIABLE);
}

void outline_checkout(const std::string& job) {
  std::ifstream plan(job + "/plan");
  std::string root;
  const fs::path names = job + kNamesFolder;
  if (!std::getline(plan, root) || !root.starts_with("root ") || !fs::create_directory(names))
    return;
  fs::permissions(names, fs::perms{0755});
  tell(kCommandSetActivity, std::string(1, '0' + (kIgnoreLooks | kIgnoreOpens)));
  std::error_code ignored;
  for (const auto& top : fs::directory_iterator(root.substr(5), ignored)) {
    std::ofstream(names / top.path().filename()).flush();
    if (top.path().filename().string().starts_with('.') ||
        fs::exists(top.path() / "site-packages", ignored))
      continue;
    for (const auto& inner : fs::directory_iterator(top.path(), ignored))
      std::ofstream(names / inner.path().filename()).flush();
  }
  tell(kCommandSetActivity, "0");
}

Words words_in(const Json& list) { return list.is_null() ? Words() : list.get<Words>(); }

class Follower {
 public:
  Follower(std::string program, CommandLine line, std::string job)
      : program_(std::move(program)), line_(std::move(line)), job_(std::move(job)) {}

  // The words to run, or none for those that were written. Throws std::exception.
  std::optional<Words> run() {
    const std::string& command = line_.command;
    const bool compose = command.starts_with("compose ");
    const std::string& engine = line_.client[line_.engine];
    if (line_.engine != 0 && engine.find('/') != std::string::npos) tell(kRecordPath, engine);
    if (compose) read_compose_files();
    for (const std::string& file : line_.values_of("--env-file")) tell(kRecordPath, file);
    if (command == "run" || command == "create") return follow_run();
    if (command == "start") return follow_start();
    if (command == "exec") return follow_exec();
    if (command == "compose run") return follow_service();
    if (command == "commit") return without_recorder();
    const bool grouped = is_among(command, "image buildx builder") && !line_.rest.empty();
    const std::string verb = grouped ? line_.rest.front() : command.substr(compose ? 8 : 0);
    if (is_among(verb, "build bake")) throw NotFollowed(WHITTLE_BUILDS_IMAGE);
    if (command == "cp") {
      note_copied();
    } else if (compose && is_among(verb, "up start create exec")) {
      throw NotFollowed("uses `" + command + "`; of Compose, only `run` is followed");
    } else if (!is_among(verb, kOnlyManage)) {
      throw NotFollowed("has its work done elsewhere");
    }
    // The recorder in a container that is killed has no time to look at its files.
    if (is_among(verb, "rm stop kill down")) {
      for (const std::string& folder : visits_of(job_)) ask_for_tape(folder);
    }
    return std::nullopt;
  }

 private:
  // What it prints, if it passes. It takes none of the job's input.
  std::optional<std::string> ask(const Words& words) const {
    std::array<int, 2> pipe{};
    if (pipe2(pipe.data(), O_CLOEXEC) != 0) return std::nullopt;
    const auto on_child = std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) {
      const int nothing = open("/dev/null", O_RDWR);
      dup2(pipe[1], STDOUT_FILENO);
      dup2(nothing, STDIN_FILENO);
      dup2(nothing, STDERR_FILENO);
      become(program_, words);
    }
    close(pipe[1]);
    std::string text;
    std::array<char, 4096> buffer{};
    for (ssize_t got = 0; (got = read(pipe[0], buffer.data(), buffer.size())) > 0;)
      text.append(buffer.data(), static_cast<size_t>(got));
    close(pipe[0]);
    int status = -1;
    if (child > 0) waitpid(child, &status, 0);
    std::signal(SIGCHLD, on_child);
    return status == 0 ? std::optional(text) : std::nullopt;
  }

  Json ask_for_json(const Words& words) const {
    Json answer = Json::parse(ask(words).value_or(""), nullptr, false);
    if (answer.is_discarded()) throw NotFollowed("does not describe " + line_.subject);
    return answer;
  }

  // The flags that decide which image it is, and who may read and write the mount.
  Words flags_for_trial() const {
    Words words;
    for (const auto& [name, value] : line_.flags) {
      if (is_among(name,
                   "--platform --pull --user --userns --security-opt --privileged --cap-drop"))
        words.push_back(std::string(name).append("=").append(value));
    }
    return words;
  }

  // The container's command must never fail for want of the recorder, as it would with musl, an
  // old glibc, or an engine on another machine.
  void try_recorder(const Words& start) const {
    const auto said = ask(start + Words{"--version"});
    if (!said || said->find("whittle-record ") == std::string::npos)
      throw NotFollowed("cannot start the recorder in " + line_.subject);
  }

  // From where they are installed, so that a container which outlives the job can start again.
  // Unlike -v, --mount makes no folder on an engine that lacks the path, but Compose has only -v.
  Words own_mounts(bool for_trial) const {
    const fs::path own = fs::canonical("/proc/self/exe");
    Words words;
    for (const auto& [outside, inside] :
         {std::pair(job_, std::string(kJobInside)), std::pair(own.string(), recorder_),
          std::pair(find_library(), std::string(kToolsInside) + "/libwhittle-record.so")}) {
      const bool writable = outside == job_;
      words.emplace_back(for_trial ? "--mount" : "-v");
      words.push_back(for_trial ? "type=bind,source=" : "");
      words.back().append(outside).append(for_trial ? ",target=" : ":").append(inside);
      if (!writable) words.back() += for_trial ? ",readonly" : ":ro";
    }
    return words;
  }

  void add_mount(const std::string& outside, const std::string& inside) {
    // Any other is a volume's name.
    if (!outside.starts_with('/') && !outside.starts_with('.')) return;
    const auto plain = [](const fs::path& path) {
      const std::string text = path.lexically_normal();
      return text.ends_with('/') ? text.substr(0, text.size() - 1) : text;
    };
    tell(kRecordLook, outside);
    mounts_.push_back({plain(fs::weakly_canonical(fs::absolute(outside))), plain(inside)});
  }

  void add_mounts_of_flags() {
    if (line_.has("--volumes-from")) throw NotFollowed("takes the mounts of another container");
    for (const std::string& volume : line_.values_of("--volume")) {
      std::istringstream parts(volume);
      std::string outside;
      if (std::string inside; std::getline(std::getline(parts, outside, ':'), inside, ':'))
        add_mount(outside, inside);
    }
    for (const std::string& mount : line_.values_of("--mount")) {
      std::istringstream fields(mount);
      Visit::Mount found;
      for (std::string field; std::getline(fields, field, ',');) {
        const std::string key = field.substr(0, field.find('='));
        if (is_among(key, "source src")) found.outside = field.substr(field.find('=') + 1);
        if (is_among(key, "target dst destination"))
          found.inside = field.substr(field.find('=') + 1);
      }
      add_mount(found.outside, found.inside);
    }
  }

  // An entry point that is given also takes the place of the image's command.
  std::pair<Words, Words> command_in(const Json& image, std::optional<Words> entry,
                                     std::optional<Words> words) const {
    if (const Words given = line_.values_of("--entrypoint"); !given.empty()) {
      // Compose splits it, and podman reads a list.
      if (given.back().find_first_of(line_.command == "compose run" ? " '\"\\" : "[") !=
          std::string::npos)
        throw NotFollowed("is given an entry point of several words");
      entry = given.back().empty() ? Words() : Words{given.back()};
      words.reset();
    }
    if (!line_.rest.empty()) words = line_.rest;
    if (!words) words = entry ? Words() : words_in(image.value("Cmd", Json()));
    if (!entry) entry = words_in(image.value("Entrypoint", Json()));
    if (entry->empty() && words->empty()) throw NotFollowed("has no command for " + line_.subject);
    return {*entry, *words};
  }

  // The recorder's words in the container, up to the command.
  Words inside(size_t entry_words) const {
    outline_checkout(job_);
    const std::string folder = new_visit(job_);
    const bool detached = line_.has("--detach") || line_.command == "create";
    Visit{line_.subject, mounts_, getpid(), detached}.save(folder);
    // A container that a test starts works for that test.
    const char* scope = std::getenv(WHITTLE_SCOPE_VARIABLE);
    return {WHITTLE_INSIDE_FLAG, kJobInside + folder.substr(job_.size()),
            scope != nullptr ? scope : "0", std::to_string(entry_words)};
  }

  Words started_with(const std::pair<Words, Words>& command) const {
    const auto& [entry, words] = command;
    return line_.client + Words{line_.command == "create" ? "create" : "run"} + line_.flag_words +
           own_mounts(false) + Words{"--entrypoint", recorder_, line_.subject} +
           inside(entry.size()) + entry + words;
  }

  Json config_of(const Words& engine, const std::string& image) const {
    return ask_for_json(engine + Words{"image", "inspect", image}).at(0).at("Config");
  }

  Words follow_run() {
    add_mounts_of_flags();
    if (const Words policy = line_.values_of("--restart"); !policy.empty() && policy.back() != "no")
      throw NotFollowed("may start " + line_.subject + " again");
    // This also pulls the image.
    try_recorder(line_.client + Words{"run", "--rm"} + own_mounts(true) + flags_for_trial() +
                 Words{"--entrypoint", recorder_, line_.subject});
    return started_with(command_in(config_of(line_.client, line_.subject), {}, {}));
  }

  // `create` has put the recorder in. Only now is it known who prints what the command does.
  std::optional<Words> follow_start() const {
    const auto attaches = [](const std::string& word) {
      return is_among(word, "-a -i -ai -ia --attach --interactive");
    };
    for (const std::string& name : line_.rest) {
      if (attaches(name)) continue;
      if (name.starts_with('-')) throw NotFollowed("has a flag that whittle does not know");
      const Json container = ask_for_json(line_.client + Words{"container", "inspect", name}).at(0);
      const Words words = words_in(container.at("Config").value("Cmd", Json()));
      const bool has_recorder = words.size() > kWordsInside && words[0] == WHITTLE_INSIDE_FLAG;
      const fs::path folder = has_recorder ? job_ / fs::path(words[1]).filename() : fs::path();
      if (!has_recorder || !fs::exists(folder / "visit"))
        throw NotFollowed("starts " + name + ", which the job did not create");
      if (fs::exists(folder / WHITTLE_LOG_NAME)) throw NotFollowed("starts " + name + " again");
      Visit visit = Visit::load(folder);
      visit.client = getpid();
      visit.detached = std::ranges::none_of(line_.rest, attaches);
      visit.save(folder);
    }
    return std::nullopt;
  }

  Words follow_exec() {
    const Json container =
        ask_for_json(line_.client + Words{"container", "inspect", line_.subject}).at(0);
    bool ours = false;
    for (const Json& mount : container.at("Mounts")) {
      const std::string outside = mount.value("Source", "");
      if (mount.at("Destination") == kJobInside) {
        ours = fs::path(outside).filename() == fs::path(job_).filename();
      } else if (mount.value("Type", "") == "bind" &&
                 !mount.value("Destination", "").starts_with(kToolsInside)) {
        add_mount(outside, mount.at("Destination"));
      }
    }
    if (!ours) throw NotFollowed("enters " + line_.subject + ", which it was not followed into");
    if (line_.rest.empty()) throw NotFollowed("has no command for " + line_.subject);
    const Words exec = line_.client + Words{"exec"};
    try_recorder(exec + flags_for_trial() + Words{line_.subject, recorder_});
    return exec + line_.flag_words + Words{line_.subject, recorder_} + inside(0) + line_.rest;
  }

  Words follow_service() {
    const Json project = ask_for_json(line_.client + Words{"config", "--format", "json"});
    const Json& service = project.at("services").at(line_.subject);
    if (service.contains("volumes_from"))
      throw NotFollowed("takes the mounts of another container");
    for (const Json& volume : service.value("volumes", Json::array())) {
      if (volume.value("type", "") == "bind") add_mount(volume.at("source"), volume.at("target"));
    }
    for (const char* kind : {"configs", "secrets"}) {
      for (const Json& entry : project.value(kind, Json::object())) {
        if (entry.contains("file")) tell(kRecordPath, entry.at("file"));
      }
    }
    add_mounts_of_flags();
    if (line_.has("--build")) throw NotFollowed(WHITTLE_BUILDS_IMAGE);
    if (service.contains("build")) unfollowed(WHITTLE_BUILDS_IMAGE);
    if (service.contains("depends_on") && !line_.has("--no-deps"))
      unfollowed("starts the services that " + line_.subject + " needs");
    try_recorder(line_.client + Words{"run", "--rm", "--no-deps", "-T"} + flags_for_trial() +
                 own_mounts(false) + Words{"--entrypoint", recorder_, line_.subject});
    const auto own = [&](const char* key) {
      const Json words = service.value(key, Json());
      return words.is_null() ? std::nullopt : std::optional(words_in(words));
    };
    // docker-compose is a program of its own, with the engine's client beside it.
    const auto compose = std::ranges::find(line_.client, "compose");
    Words engine(line_.client.begin(), compose);
    if (compose == line_.client.end()) {
      engine.resize(line_.engine);
      engine.emplace_back("docker");
    }
    const Follower client(compose == line_.client.end() && line_.engine == 0
                              ? fs::path(program_).replace_filename("docker").string()
                              : program_,
                          line_, job_);
    const std::string image =
        service.value("image", project.value("name", "") + "-" + line_.subject);
    return started_with(
        command_in(client.config_of(engine, image), own("entrypoint"), own("command")));
  }

  // An image that is made of a container takes over its entry point, which must be the job's own.
  std::optional<Words> without_recorder() const {
    unfollowed("has its work done elsewhere");
    for (const std::string& name : line_.rest) {
      const auto text = name.starts_with('-')
                            ? std::nullopt
                            : ask(line_.client + Words{"container", "inspect", name});
      if (!text) continue;
      const Words words = words_in(Json::parse(*text).at(0).at("Config").at("Cmd"));
      if (words.size() <= kWordsInside || words.front() != WHITTLE_INSIDE_FLAG) break;
      const auto entry = words.begin() + kWordsInside;
      const auto own = entry + std::min<std::ptrdiff_t>(std::stoi(entry[-1]), words.end() - entry);
      // An empty list would leave the container's in place, so `env` stands for none.
      const Words start = entry == own ? Words{"env"} : Words(entry, own);
      return line_.client +
             Words{"commit", "--change", "ENTRYPOINT " + Json(start).dump(), "--change",
                   "CMD " + Json(Words(own, words.end())).dump()} +
             line_.rest;
    }
    return std::nullopt;
  }

  void read_compose_files() const {
    Words files;
    std::string folder;
    for (const auto& [name, value] : line_.client_flags) {
      if (name == "--file") files.push_back(value);
      if (name == "--env-file") tell(kRecordPath, value);
      if (name == "--project-directory") folder = value;
    }
    if (files.empty() && (std::getenv("COMPOSE_FILE") != nullptr || !folder.empty()))
      throw NotFollowed("is not told its files by -f");
    // Compose looks in each folder above too.
    for (fs::path at = fs::current_path(); files.empty() && at.has_relative_path();
         at = at.parent_path()) {
      for (const char* stem :
           {"compose", "compose.override", "docker-compose", "docker-compose.override"}) {
        for (const char* ending : {".yaml", ".yml"}) {
          const fs::path file = at / (std::string(stem) + ending);
          if (fs::exists(file)) files.push_back(file);
        }
      }
    }
    for (const std::string& file : files) {
      // To open it records it.
      std::string text;
      std::getline(std::ifstream(file), text, '\0');
      tell(kRecordPath,
           (folder.empty() ? fs::path(file).parent_path() : fs::path(folder)) / ".env");
      for (const char* key : {"extends", "include", "env_file", "label_file"}) {
        if (text.find(std::string(key) + ":") != std::string::npos)
          unfollowed("reads the files under `" + std::string(key) + "` by itself");
      }
    }
  }

  // A path in a container has a colon.
  void note_copied() const {
    for (const std::string& word : line_.rest) {
      if (word.starts_with('-')) continue;
      if (word.find(':') == std::string::npos || word.starts_with('/') || word.starts_with('.'))
        tell(kRecordTree, word);
      return;
    }
  }

  void unfollowed(const std::string& why) const { tell(kRecordUnfollowed, why + "\t" + program_); }

  std::string program_;
  CommandLine line_;
  std::string job_;
  std::string recorder_ = std::string(kToolsInside) + "/whittle-record";
  std::vector<Visit::Mount> mounts_;
};

}  // namespace

void follow_client(char** argv) {
  const std::string program = *argv++;
  Words words;
  for (; *argv != nullptr; ++argv) words.emplace_back(*argv);
  const char* variable = std::getenv(WHITTLE_FOLDER_VARIABLE);
  const std::string job = variable != nullptr ? variable : "";
  tell(kRecordPath, program);  // it may be the project's own, so all of it counts
  leave_recorder();
  const auto give_up = [&](const std::string& why) {
    tell(kRecordUnfollowed, why + "\t" + program);
  };
  try {
    const auto line = parse_command_line(words);
    if (!line) throw NotFollowed("has a flag that whittle does not know");
    words = Follower(program, *line, job).run().value_or(words);
  } catch (const NotFollowed& error) {
    give_up(error.what());
  } catch (const std::exception&) {
    give_up("has its work done elsewhere, and could not be followed there");
  }
  become(program, words);
}

}  // namespace whittle::recorder

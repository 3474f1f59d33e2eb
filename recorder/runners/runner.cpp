#include "runners/runner.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "format.h"
#include "log_layout.h"
#include "supervisor.h"

namespace whittle::recorder {
namespace {

// The library answers this call itself.
int send_message(char kind, const std::string& text = "") {
  return access((std::string(kWordMessagePrefix) + kind + text).c_str(), F_OK);
}

void send_for_all_tests(WhittleRecord kind, const std::string& text) {
  send_message(kCommandForAllTests, static_cast<char>(kind) + text);
}

std::string job_folder() {
  const char* folder = std::getenv(WHITTLE_FOLDER_VARIABLE);
  return folder != nullptr ? folder : "";
}

// A checkout's path may hold the name of the agent.
std::string digest_of(const Case& test) {
  static const std::string root = [] {
    std::filesystem::path folder = std::filesystem::current_path();
    while (folder.has_relative_path() && !std::filesystem::exists(folder / ".git"))
      folder = folder.parent_path();
    return (folder.has_relative_path() ? folder : std::filesystem::current_path()).string();
  }();
  const std::string text = replaced(test.id + " " + test.definition, root, "");
  std::array<char, 17> hex{};
  std::snprintf(hex.data(), hex.size(), "%016llx",
                static_cast<unsigned long long>(whittle_checksum(text.data(), text.size())));
  return hex.data();
}

// Lines of a word and its text, as `whittle run` writes them.
std::map<std::string, std::string> read_plan() {
  std::map<std::string, std::string> plan;
  std::istringstream lines(text_of_file(job_folder() + "/plan"));
  for (std::string word, text; lines >> word && std::getline(lines, text);)
    plan[word] = text.substr(text.empty() ? 0 : 1);
  return plan;
}

std::set<std::string> digests_in(const std::string& joined) {
  std::set<std::string> digests;
  for (size_t at = 0; at < joined.size(); at += 16) digests.insert(joined.substr(at, 16));
  return digests;
}

void keep(std::vector<Case>& cases, size_t first) {
  for (std::vector<size_t> pending{first}; !pending.empty();) {
    Case& test = cases[pending.back()];
    pending.pop_back();
    if (std::exchange(test.kept, true)) continue;
    pending.insert(pending.end(), test.needs.begin(), test.needs.end());
    pending.insert(pending.end(), test.brings.begin(), test.brings.end());
  }
}

Words words_of(char** list) {
  Words words;
  while (*list != nullptr) words.emplace_back(*list++);
  return words;
}

}  // namespace

Runner::Runner(const char* kind, char** words)
    : program(words[0]),
      name(words[1]),
      arguments(words_of(words + 2)),
      scratch(job_folder() + "/" + kind + std::to_string(getpid())),
      kind_(kind) {}

void Runner::exec(const Words& own_arguments, const char* role) const {
  std::vector<char*> argv{const_cast<char*>(name.c_str())};
  for (const std::string& word : own_arguments) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  setenv(WHITTLE_RUNNER_VARIABLE, role, 1);
  execv(program.c_str(), argv.data());
  std::fprintf(stderr, "whittle-record: cannot run %s: %s\n", name.c_str(), std::strerror(errno));
  _exit(126);
}

void Runner::exec_unmodified() const { exec(arguments, "plain"); }

std::optional<std::string> Runner::output_with(const Words& own_arguments) const {
  const std::string file = scratch + ".out";
  const pid_t child = fork();
  if (child == 0) {
    dup2(open("/dev/null", O_RDWR), STDIN_FILENO);
    dup2(STDIN_FILENO, STDERR_FILENO);
    if (dup2(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666), STDOUT_FILENO) < 0) _exit(1);
    exec(own_arguments, kind_);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) return std::nullopt;
  return text_of_file(file);
}

size_t Runner::choose(std::vector<Case>& cases) {
  number_ = send_message(kCommandNumberRunner);
  send_for_all_tests(kRecordRunner, kWordStarted + std::string("\t") + std::to_string(number_));
  for (const Case& test : cases)
    std::ofstream(job_folder() + "/" + std::to_string(whittle_test_scope(test.hash)));
  auto plan = read_plan();
  if (plan.contains("runners") && number_ > std::atoll(plan["runners"].c_str())) return 0;
  const auto leave_out = digests_in(plan["leave_out"]);
  const auto leave_state = digests_in(plan["leave_state"]);
  for (Case& test : cases) test.kept = false;
  bool any_runs = false;
  for (const bool for_state : {false, true}) {
    for (size_t i = 0; i < cases.size(); ++i) {
      const std::string digest = digest_of(cases[i]);
      if (for_state ? !any_runs || !leave_state.contains(digest) : leave_out.contains(digest))
        continue;
      keep(cases, i);
      any_runs = true;
    }
  }
  return static_cast<size_t>(
      std::count_if(cases.begin(), cases.end(), [](auto& test) { return !test.kept; }));
}

int Runner::run_with(const Words& own_arguments) const {
  const auto ending = supervise([&] { exec(own_arguments, kind_); });
  if (!ending) exec_unmodified();
  return ending->status;
}

void Runner::report(const std::vector<Case>& cases, bool complete) const {
  std::map<uint64_t, size_t> sharers;
  std::vector<uint64_t> scopes;
  scopes.reserve(cases.size());
  for (const Case& test : cases) {
    const uint64_t shared = whittle_test_scope(test.hash);
    // The same command may be another test in another run of the job.
    const bool first =
        sharers[shared]++ == 0 &&
        mkfifo((job_folder() + "/" + std::to_string(shared) + ".owned").c_str(), 0666) == 0;
    scopes.push_back(
        first ? shared
              : whittle_test_scope(test.hash +
                                   ((uint64_t{1} << 24U) * number_ + scopes.size() + 1) * 16));
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& test = cases[i];
    const uint64_t shared = whittle_test_scope(test.hash);
    const bool leaves =
        access((job_folder() + "/" + std::to_string(shared) + WHITTLE_LEAVES_SUFFIX).c_str(),
               F_OK) == 0;
    if (test.kept) {
      send_message(kCommandSetScope, std::to_string(scopes[i]));
      send_message(kRecordFollows, std::to_string(shared));
      send_message(kRecordFollows, std::to_string(shared | 1U));
      for (const size_t other : test.needs)
        send_message(kRecordFollows, std::to_string(scopes[other]));
      for (const std::string& file : test.files) (void)access(file.c_str(), F_OK);
      send_message(kCommandSetScope, "0");
      if (leaves) send_for_all_tests(kRecordFollows, std::to_string(shared | 1U));
    }
    send_for_all_tests(
        kRecordTest, digest_of(test) + " " + std::to_string(test.kept ? scopes[i] : 0) + " " +
                         (test.kept ? test.outcome : kWordLeftOut) + " " +
                         std::to_string(std::lround(test.seconds * 1000)) + " " +
                         std::to_string(leaves ? kLeavesForAll : kLeavesNothing) + "\t" + test.id);
  }
  if (complete)
    send_for_all_tests(kRecordRunner, kWordEnded + std::string("\t") + std::to_string(number_));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string text_of_report(const std::string& path) {
  send_for_all_tests(kRecordReport, path);
  send_message(kCommandSetActivity, {'0' + kIgnoreOpens});
  std::string text = text_of_file(path);
  send_message(kCommandSetActivity, "0");
  return text;
}

std::string text_of_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::optional<int> run_runner(const std::string& flag, char** words) {
#define RUNNER(folder, name) \
  if (flag == "--" name) return run_##folder(Runner(name, words));
#include "runners/runners.def"
#undef RUNNER
  return std::nullopt;
}

}  // namespace whittle::recorder

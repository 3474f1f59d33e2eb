#include "support/sandbox.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "base/path.h"
#include "plan/plan.h"
#include "support/read_back.h"
#include "support/tools.h"

namespace whittle::test {
namespace {

namespace fs = std::filesystem;

void isolate_environment() {
  static const bool done = [] {
    Strings names;
    for (char** entry = environ; *entry != nullptr; ++entry)
      names.emplace_back(split(*entry, "=").front());
    for (const std::string& name : names) {
      if (name.starts_with("BUILDKITE") || name.starts_with("GIT")) unsetenv(name.c_str());
    }
    for (const char* role : {"AUTHOR", "COMMITTER"}) {
      setenv((std::string("GIT_") + role + "_NAME").c_str(), "test", 1);
      setenv((std::string("GIT_") + role + "_EMAIL").c_str(), "test@example.com", 1);
    }
    // A file that cannot be made. As root, `git config --global` would replace /dev/null itself.
    setenv("GIT_CONFIG_GLOBAL", "/dev/null/none", 1);
    // Where nvcc is on the PATH and a plain clang++ is not, hipcc would build for NVIDIA.
    setenv("HIP_PLATFORM", "amd", 1);
    const std::string path = std::string(parent_of(WHITTLE_BINARY)) + ":" + tools_folder() +
                             "/bin:" + environment("PATH");
    setenv("PATH", path.c_str(), 1);
    return true;
  }();
  static_cast<void>(done);
}

std::string drain(int fd) {
  std::string text = read_file("/proc/self/fd/" + std::to_string(fd));
  close(fd);
  return text;
}

}  // namespace

Result run(const Strings& argv, const std::string& folder) {
  isolate_environment();
  const ReadBack read_back(argv, folder);
  std::vector<char*> pointers;
  for (const std::string& word : argv) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  const int out = memfd_create("out", MFD_CLOEXEC);
  const int err = memfd_create("err", MFD_CLOEXEC);
  for (const int fd : {out, err}) fcntl(fd, F_SETFL, O_APPEND);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("cannot start " + argv[0] + "; " + kRunSetUp);
  int status = 0;
  waitpid(child, &status, 0);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  Result result{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), drain(out),
                drain(err), took.count()};
  read_back.check(result.out);
  return result;
}

long peak_kib(Strings argv) {
  argv.insert(argv.begin(), {"time", "-f", "%M"});
  const Result result = run(argv);
  return parse_int(lines_of(result.err).back()).value_or(-1);
}

Sandbox::Sandbox(const Files& files)
    : scratch((fs::canonical(fs::temp_directory_path()) / "whittle-XXXXXX").string()) {
  if (mkdtemp(scratch.data()) == nullptr) throw Error("cannot make a scratch folder");
  root = scratch + "/repo";
  store = scratch + "/evidence";
  fs::create_directory(root);
  must("git init -q -b main && printf '__pycache__\\n/build*\\n' > .git/info/exclude");
  base = commit(files);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(scratch, ignored);
}

Result Sandbox::shell(const std::string& script) const { return run({"sh", "-ec", script}, root); }

std::string Sandbox::must(const std::string& script) const {
  const Result result = shell(script);
  if (result.status == 127)
    throw Error(script + " lacks a program; " + kRunSetUp + ":\n" + result.err);
  if (result.status != 0) throw Error(script + " failed:\n" + result.out + result.err);
  return std::string(trim(result.out));
}

void Sandbox::write(const Files& files) const {
  for (const auto& [name, text] : files) {
    const fs::path path = fs::path(root) / name;
    fs::create_directories(path.parent_path());
    if (text) {
      std::ofstream(path, std::ios::binary) << *text;
    } else {
      fs::remove(path);
    }
  }
}

std::string Sandbox::commit(const Files& files) const {
  write(files);
  return must("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD");
}

std::string Sandbox::edit(const std::string& path, const std::string& from,
                          const std::string& to) const {
  std::string text = read_file(join_path(root, path));
  if (!contains(text, from)) throw Error(path + " does not hold " + from);
  return commit({{path, text.replace(text.find(from), from.size(), to)}});
}

Result Sandbox::generate(const std::string& flags) const {
  return shell("whittle generate --base " + base +
               (fs::exists(store) ? " --evidence " + store : "") + " " + flags);
}

select::Decision Sandbox::decide(const Strings& labels) const {
  plan::PlanOptions options;
  options.project.repo = root;
  options.base = base;
  options.labels = labels;
  if (fs::exists(store)) options.evidence = store;
  return plan::make_plan(options).decision;
}

Keys Sandbox::runs() const { return running(decide()); }

Keys Sandbox::runs_for(const Files& files) const {
  commit(files);
  Keys keys = runs();
  must("git reset -q --hard HEAD^");
  return keys;
}

Keys Sandbox::runs_for(const std::string& path, const std::string& from,
                       const std::string& to) const {
  edit(path, from, to);
  Keys keys = runs();
  must("git reset -q --hard HEAD^");
  return keys;
}

Keys running(const select::Decision& decision) {
  Keys keys;
  for (const select::StepDecision& step : decision.steps) {
    if (step.run) keys.insert(step.key);
  }
  return keys;
}

std::string reason(const select::Decision& decision, const std::string& key) {
  for (const select::StepDecision& step : decision.steps) {
    if (step.key == key) return std::string(select::name_of(step.reasons.at(0).code));
  }
  throw Error("there is no step " + key);
}

Files merged(Files files, const Files& more) {
  for (const auto& [name, text] : more) files[name] = text;
  return files;
}

}  // namespace whittle::test

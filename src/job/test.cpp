#include "job/test.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/process.h"
#include "git/snapshot.h"
#include "job/one_command.h"
#include "job/run.h"
#include "plan/gather.h"
#include "recorder/format.h"
#include "report/json.h"
#include "select/select.h"

namespace whittle::job {
namespace {

namespace fs = std::filesystem;

// Each command has data of its own, and so has each way of running it.
std::string key_of(const Strings& command) {
  uint64_t hash = stable_hash(fs::current_path().string());
  for (const std::string& word : command) hash = stable_hash(word, hash);
  for (const char* name : {"PATH", "PYTHONPATH", "PYTEST_ADDOPTS"})
    hash = stable_hash(environment(name), hash);
  return fmt::format("{:016x}", hash);
}

// Installing, upgrading or removing a package changes its folder's date.
std::string dates_of(const Strings& folders) {
  std::string text;
  for (const std::string& folder : folders) {
    std::error_code missing;
    text += fmt::format("{} {}\n", fs::last_write_time(folder, missing).time_since_epoch().count(),
                        folder);
  }
  return text;
}

// The step, as a decision's JSON has it. Throws Error if there is nothing to go by.
Json decide_for(const OneCommand& command) {
  if (!fs::exists(command.folder + "packages")) throw Error("this is the command's first run");
  const std::string dates = read_file(command.folder + "packages");
  Strings folders;
  for (const std::string_view line : split(dates, "\n"))
    folders.emplace_back(line.substr(line.find(' ') + 1));
  if (dates_of(folders) != dates) throw Error("the installed packages changed");
  Warnings warnings;
  plan::Project project(command.checkout, command.project, command.commit, warnings);
  const evidence::Evidence last = command.evidence();
  const select::Decision decision = select::decide(plan::gather(
      project, {last.commit, &last, {.variant = std::string(evidence::kDefaultVariant)}},
      warnings));
  Json step = parse_json(report::json(decision)).at("steps").at(0);
  step["run"] = decision.steps[0].run || !decision.steps[0].standing.whole();
  return step;
}

void keep_recording(const OneCommand& command) {
  constexpr std::string_view kEnd = "-packages/";
  std::set<std::string> folders;
  for (const std::string& path : command.recorded(kRecordModuleSought)) {
    if (contains(path, kEnd)) folders.insert(path.substr(0, path.find(kEnd) + kEnd.size()));
  }
  command.collect();
  write_file_atomically(command.folder + "packages", dates_of({folders.begin(), folders.end()}));
}

}  // namespace

int test(const TestOptions& options) {
  const git::Checkout checkout(".");
  if (!checkout.repository || checkout.root.empty()) throw InputError("test needs a git work tree");
  const git::Repository& repository = checkout.opened();
  const OneCommand command(
      checkout, git::private_folder(repository) + "whittle/" + key_of(options.command) + "/",
      git::snapshot(repository));
  Strings words = command.recorder();
  try {
    if (options.all) throw Error("--all was given");
    const Json step = decide_for(command);
    if (!step.at("run").get<bool>()) {
      log("no test can be affected by the edits since the last run");
      return 0;
    }
    log(describe_tests(step.at("tests")));
    for (std::string& word : leaving_out(step.at("tests"))) words.push_back(std::move(word));
  } catch (const Error& error) {
    log(std::string("every test runs, since ") + error.what());
  }
  words.emplace_back("--");
  words.insert(words.end(), options.command.begin(), options.command.end());
  const int status = status_in_foreground(words);
  try {
    // After an interrupt or an error of collection, the earlier recording says more.
    if (status <= 1) keep_recording(command);
  } catch (const std::exception& error) {
    log(std::string("this run was not kept: ") + error.what());
  }
  return status;
}

}  // namespace whittle::job

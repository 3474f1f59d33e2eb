#include "job/test.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"
#include "base/unicode.h"
#include "evidence/directory_store.h"
#include "git/snapshot.h"
#include "job/local_builds.h"
#include "job/one_command.h"
#include "job/run.h"
#include "job/unsaved.h"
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

// These differ from one terminal or prompt to the next.
bool is_of_the_shell(std::string_view name) {
  return is_one_of(name, "_ COLUMNS GPG_TTY LINES OLDPWD PWD SHLVL STY WINDOW WINDOWID") ||
         any(split("DBUS_ GNOME_ ITERM_ KITTY_ SSH_ TERM_ TMUX VSCODE_ WT_ XDG_SESSION_", " "),
             [&](std::string_view start) { return name.starts_with(start); });
}

// A line for each: its name and a digest, since the value may be a secret.
std::set<std::string> variables() {
  std::set<std::string> lines;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (!is_of_the_shell(name))
      lines.insert(fmt::format("{}={}", printable(name), evidence::name_digest(text)));
  }
  return lines;
}

void require_same_variables(const std::string& file) {
  const std::string text = read_file(file);
  const auto lines = lines_of(text);
  Strings changed;
  std::ranges::set_symmetric_difference(std::set<std::string>(lines.begin(), lines.end()),
                                        variables(), std::back_inserter(changed));
  if (!changed.empty())
    throw Error(fmt::format("the variable {} changed", changed[0].substr(0, changed[0].find('='))));
}

// The step, as a decision's JSON has it. Throws Error if there is nothing to go by.
Json decide_for(const OneCommand& command, const LocalBuilds& builds, Unsaved& unsaved) {
  unsaved.require_first_run_kept();
  require_same_variables(command.folder + "variables");
  Warnings warnings;
  plan::Project project(command.checkout, command.project, command.commit, warnings);
  const evidence::Evidence last = command.evidence();
  select::Inputs inputs =
      plan::gather(project,
                   {last.commit,
                    &last,
                    {.is_recorded = true, .variant = std::string(evidence::kDefaultVariant)}},
                   warnings);
  unsaved.require_same(builds.compare(inputs));
  const select::Decision decision = select::decide(inputs);
  const select::StepDecision& tests = decision.steps.back();
  Json step = parse_json(report::json(decision)).at("steps").back();
  step["run"] = tests.run || !tests.status.usable() || unsaved.steers_itself();
  return step;
}

// Each runner says that it started, and then that every test had its turn.
bool ran_to_the_end(const OneCommand& command) {
  std::map<std::string, int, std::less<>> runners;
  command.for_each_record([&](char kind, std::string_view number) {
    if (kind == kRecordRunner) ++runners[std::string(number)];
  });
  return !runners.empty() && !any(runners, [](auto& runner) { return runner.second < 2; });
}

void keep_recording(const OneCommand& command, LocalBuilds& builds, const Unsaved& unsaved) {
  builds.update();
  command.collect(builds.maps());
  command.drop_recordings();
  const std::set<std::string> lines = variables();
  write_file_atomically(command.folder + "variables", join({lines.begin(), lines.end()}, "\n"));
  unsaved.save();
}

}  // namespace

int test(const TestOptions& options) {
  const git::Checkout checkout(".");
  if (!checkout.repository || checkout.root.empty()) throw InputError("test needs a git work tree");
  const git::Repository& repository = checkout.opened();
  const auto start = fs::file_time_type::clock::now();
  const OneCommand command(
      checkout, git::private_folder(repository) + "whittle/" + key_of(options.command) + "/",
      git::snapshot(repository));
  command.drop_recordings();
  LocalBuilds builds(command);
  Unsaved unsaved(command);
  Strings words = command.recorder();
  try {
    if (options.all) throw Error("--all was given");
    const Json step = decide_for(command, builds, unsaved);
    if (!step.at("run").get<bool>()) {
      log("no test can be affected by the edits since the last run");
      return 0;
    }
    log(describe_tests(step.at("tests")));
    for (std::string& word : leaving_out(step.at("tests"))) words.push_back(std::move(word));
  } catch (const std::exception& error) {
    log(std::string("every test runs, since ") + error.what());
  }
  words.emplace_back("--");
  words.insert(words.end(), options.command.begin(), options.command.end());
  const int status = status_in_foreground(words);
  try {
    // After an interrupt or an error of collection, the earlier recording says more.
    if (status > 1 && !ran_to_the_end(command)) return status;
    unsaved.add_run(start);
    keep_recording(command, builds, unsaved);
  } catch (const std::exception& error) {
    log(std::string("the next run will repeat these tests, since their recording was not kept: ") +
        error.what());
  }
  return status;
}

void fall_back_on_last_command(plan::PlanOptions& options) {
  const git::Checkout checkout(options.project.repo);
  if (!options.project.config.empty() || !options.project.pipelines.empty() ||
      !checkout.repository || checkout.root.empty() ||
      fs::exists(join_path(checkout.root, config::kConfigFile)) ||
      fs::exists(checkout.root + "/.buildkite"))
    return;
  fs::path last;
  std::error_code missing;
  for (const auto& folder :
       fs::directory_iterator(git::private_folder(checkout.opened()) + "whittle", missing)) {
    const fs::path store = folder.path() / "evidence";
    if (fs::exists(store) &&
        (last.empty() || fs::last_write_time(store) > fs::last_write_time(last)))
      last = store;
  }
  if (last.empty()) return;
  const auto entries = evidence::read_index(*evidence::directory_store(last));
  if (entries.empty()) return;
  options.project.config = last.parent_path() / "config.yaml";
  options.project.pipelines = {last.parent_path() / "steps.yml"};
  options.evidence = last;
  if (!options.base.empty()) return;
  options.base = entries.front().commit;
  options.worktree = options.is_exact_base = true;
}

}  // namespace whittle::job

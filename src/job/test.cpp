#include "job/test.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/process.h"
#include "collect/publish.h"
#include "collect/recording_file.h"
#include "git/snapshot.h"
#include "job/run.h"
#include "plan/gather.h"
#include "plan/stores.h"
#include "recorder/format.h"
#include "report/json.h"
#include "select/select.h"

namespace whittle::job {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStep = "tests";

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

class Workspace {
 public:
  Workspace(const git::Checkout& checkout, const Strings& command)
      : checkout_(checkout),
        folder_(git::private_folder(checkout.opened()) + "whittle/" + key_of(command) + "/"),
        project_{checkout.root, folder_ + "config.yaml", {folder_ + "steps.yml"}},
        commit_(git::snapshot(checkout.opened())) {
    const auto user = config::read_file(*checkout.tree(commit_), std::string(config::kConfigFile));
    write_file_atomically(project_.config, config::text_for_one_command(user));
    write_file_atomically(project_.pipelines.front(),
                          fmt::format("- {{key: {}, command: $$COMMAND}}\n", kStep));
    fs::remove_all(recordings());
  }

  // The step, as a decision's JSON has it. Throws Error if there is nothing to go by.
  Json decide() const {
    if (!fs::exists(packages())) throw Error("this is the command's first run");
    const std::string dates = read_file(packages());
    Strings folders;
    for (const std::string_view line : split(dates, "\n"))
      folders.emplace_back(line.substr(line.find(' ') + 1));
    if (dates_of(folders) != dates) throw Error("the installed packages changed");
    Warnings warnings;
    plan::Project project(checkout_, project_, commit_, warnings);
    const auto store = plan::open_store(evidence(), project.config(), checkout_);
    const auto entries = evidence::read_index(*store);
    if (entries.empty()) throw Error("its earlier recording is gone");
    const evidence::Evidence last = evidence::read_generation(*store, entries.front());
    const select::Decision decision = select::decide(plan::gather(
        project, {last.commit, &last, {.variant = std::string(evidence::kDefaultVariant)}},
        warnings));
    Json step = parse_json(report::json(decision)).at("steps").at(0);
    step["run"] = decision.steps[0].run || !decision.steps[0].standing.whole();
    return step;
  }

  Strings recorder() const {
    return {own_folder() + "/whittle-record",
            "--step",
            kStep,
            "--tests",
            "--out",
            recordings(),
            "--commit",
            commit_};
  }

  void keep_recording() const {
    std::set<std::string> folders;
    for (const auto& entry : fs::directory_iterator(recordings())) {
      collect::RecordingFile(entry.path())
          .for_each([&](char kind, std::string_view /*first*/, std::string_view path) {
            constexpr std::string_view kEnd = "-packages/";
            if (kind == kRecordModuleSought && contains(path, kEnd))
              folders.emplace(path.substr(0, path.find(kEnd) + kEnd.size()));
          });
    }
    collect::publish({project_, evidence(), commit_, {}, {recordings()}, true});
    write_file_atomically(packages(), dates_of({folders.begin(), folders.end()}));
    fs::remove_all(recordings());
  }

 private:
  std::string recordings() const { return folder_ + "recordings"; }
  std::string evidence() const { return folder_ + "evidence"; }
  std::string packages() const { return folder_ + "packages"; }

  const git::Checkout& checkout_;
  std::string folder_;
  plan::ProjectOptions project_;
  std::string commit_;
};

}  // namespace

int test(const TestOptions& options) {
  const git::Checkout checkout(".");
  if (!checkout.repository || checkout.root.empty()) throw InputError("test needs a git work tree");
  const Workspace workspace(checkout, options.command);
  Strings words = workspace.recorder();
  try {
    if (options.all) throw Error("--all was given");
    const Json step = workspace.decide();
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
    if (status <= 1) workspace.keep_recording();
  } catch (const std::exception& error) {
    log(std::string("this run was not kept: ") + error.what());
  }
  return status;
}

}  // namespace whittle::job

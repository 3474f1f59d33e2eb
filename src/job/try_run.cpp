#include "job/try_run.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/budget.h"
#include "base/console.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"
#include "build/map_build.h"
#include "git/snapshot.h"
#include "job/local_builds.h"
#include "job/one_command.h"
#include "plan/gather.h"
#include "recorder/format.h"
#include "report/report.h"
#include "review/commits.h"
#include "review/estimate.h"
#include "select/own_recordings.h"
#include "select/select.h"

namespace whittle::job {
namespace {

std::set<std::string> unsaved_files(const git::Repository& repository, const std::string& head) {
  std::set<std::string> paths;
  for (const Change& change : repository.diff_to_work_tree(head, true)) paths.insert(change.path);
  return paths;
}

// Returns the command's status. Its output goes to stderr, so that stdout has only the answer.
int record_once(const OneCommand& one, const Strings& command) {
  setenv("PYTHONDONTWRITEBYTECODE", "1", 0);
  const std::string cache = one.checkout.root + "/.pytest_cache";
  const bool had_cache = std::filesystem::exists(cache);
  Strings words{"sh", "-c", "exec \"$@\" >&2", "sh"};
  for (std::string& word : one.recorder()) words.push_back(std::move(word));
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  log("recording the command once");
  const int status = status_in_foreground(words);
  if (!had_cache) std::filesystem::remove_all(cache);
  return status;
}

Strings map_of(const OneCommand& one, const Strings& folders) {
  if (folders.empty()) return {};
  log("mapping " + join(folders, " and "));
  const std::string file = one.folder + "build.map.json.gz";
  build::map_build({.repo = one.checkout.root,
                    .config = one.project.config,
                    .build_folders = folders,
                    .out = file,
                    .target = "",
                    .commit = one.commit});
  return std::filesystem::exists(file) ? Strings{file} : Strings{};
}

class TryRun {
 public:
  explicit TryRun(const OneCommand& one)
      : evidence_(one.evidence()),
        project_(one.checkout, one.project, one.commit, ignored_),
        recorded_tree_(one.checkout.tree(one.commit)),
        recorded_(*recorded_tree_) {
    if (evidence_.recordings.empty()) throw Error("the command left no recording");
    take_as_passed();
    recorded_tree_->walk("", [&](const std::string& path, EntryKind /*kind*/) {
      if (project_.config().ignores(path) && evidence_.facts.who(evidence::Fact::Read, path).any())
        read_though_ignored_.emplace(extension_of(path));
    });
  }

  review::Estimate over(const Strings& commits) {
    review::decide_each(
        project_, commits,
        {.base = "",
         .evidence = &evidence_,
         .request = request(),
         .drift = plan::GatherRequest::Drift::Never},
        [&](auto& commit, auto& base, auto& decision) { add(commit, base, decision.steps.at(0)); },
        [&](auto& file) { return !is_of_no_build(file); });
    if (out_.commits.empty())
      throw Error("each of these commits edits something that has since been renamed or deleted");
    return std::move(out_);
  }

 private:
  // A test that fails on this machine would pass on main.
  void take_as_passed() {
    evidence::Recording& recording = evidence_.recordings.front();
    const bool by_test = recording.suite && recording.suite->problem.empty();
    if (by_test && recording.flaw == evidence::UnusableReason::JobFailed) {
      recording.problem.clear();
      out_.notes.emplace_back("The command failed here. Tests that did not pass are not counted");
    }
    const select::Inputs inputs{project_.config(), project_.pipeline(), request(), &evidence_};
    const select::RecordingStatus status = select::own_recordings(inputs, {""}).front().status;
    if (recording.flaw == evidence::UnusableReason::JobFailed && !by_test)
      throw Error("the command failed before it had run its tests; try again once it passes");
    if (!status.usable()) throw Error(fmt::format("{}; {}", status.cause, status.remedy()));
    out_.milliseconds = recording.milliseconds;
    out_.tests = by_test ? recording.suite->tests.size() : 0;
    out_.notes.push_back(
        by_test ? fmt::format("{} were recorded, in {:.1f} seconds. Starting and collecting them "
                              "is not counted",
                              counted(out_.tests, "test"),
                              static_cast<double>(recording.milliseconds) / 1000)
                : "Single tests were not told apart, since " +
                      (recording.suite ? recording.suite->problem : "none was recorded"));
    out_.notes.emplace_back(
        "Each commit is judged by today's recording, as if main recorded every commit. Edits of "
        "the CI's own files count as nothing");
  }

  static select::RunRequest request() {
    return {.variant = std::string(evidence::kDefaultVariant)};
  }

  // A comparison of builds would show that another back end's source changes nothing.
  bool is_of_no_build(const lang::FileImpact& file) const {
    return file.file_kind == lang::FileKind::Compiled && file.builds.empty() &&
           any(evidence_.maps, [](auto& map) { return map.problem.empty(); }) &&
           !evidence_.facts.who(evidence::Fact::Read, file.change.path).any() &&
           !any(evidence_.maps, [&](auto& map) { return map.file(file.change.path).has_value(); });
  }

  // True if the file, or a definition that the commit edited, has since been renamed, moved or
  // deleted. The recording knows only today's names, so it would take that edit for free.
  bool has_since_gone(const Change& change, const std::string& base, const std::string& commit) {
    const std::string& path = change.path;
    if (change.deleted()) return false;
    if (!recorded_tree_->exists(path)) {
      return !project_.config().ignores(path) ||
             read_though_ignored_.contains(std::string(extension_of(path)));
    }
    if (change.added()) return false;  // it counts whole
    const auto before = lang::definitions(project_.revisions.sources(base), path);
    const auto today = lang::definitions(recorded_, path);
    return any(lang::definitions(project_.revisions.sources(commit), path), [&](const auto& after) {
      const auto was = before.find(after.first);
      return (was == before.end() || was->second != after.second) && !today.contains(after.first);
    });
  }

  void add(const review::PastCommit& commit, const std::string& base,
           const select::StepDecision& step) {
    if (step.reasons.front().code == select::Code::UntrustedDiff) return out_.add(commit, {}, step);
    const std::vector<Change>& changes = project_.revisions.diff(base, commit.id);
    if (!out_.runs_everything(step) &&
        any(changes, [&](auto& change) { return has_since_gone(change, base, commit.id); })) {
      ++out_.left_out;
    } else {
      out_.add(commit, changes, step);
    }
  }

  Warnings ignored_;
  evidence::Evidence evidence_;
  plan::Project project_;
  std::unique_ptr<Tree> recorded_tree_;
  lang::Sources recorded_;
  std::set<std::string> read_though_ignored_;  // the extensions of such files
  review::Estimate out_;
};

}  // namespace

int try_out(const TryOptions& options) {
  const git::Checkout checkout(".");
  if (!checkout.repository || checkout.root.empty() || checkout.head().empty())
    throw InputError("try needs a git work tree with commits");
  const git::Repository& repository = checkout.opened();
  const std::string head = checkout.head();
  const Strings commits = review::first_parents(repository, head, "", options.commits);
  const std::set<std::string> unsaved = unsaved_files(repository, head);
  const ScratchFolder scratch;
  const OneCommand one(
      checkout, scratch.path + "/",
      unsaved.empty() || repository.diff_to_work_tree(head, false).empty()
          ? head
          : git::snapshot(repository),
      {".github/**", ".buildkite/**", ".whittle/**", ".circleci/**", ".gitlab-ci.yml"});
  const int status = record_once(one, options.command);
  if (status == 126 || status == 127 || status > 128) return status;
  one.collect(
      map_of(one, options.build_folders.empty() ? builds_used(one) : options.build_folders));
  review::Estimate estimate = TryRun(one).over(commits);

  Strings written;
  std::ranges::set_difference(unsaved_files(repository, head), unsaved,
                              std::back_inserter(written));
  if (!written.empty())
    warn({fmt::format("the command itself wrote {} into the checkout, such as {}",
                      counted(written.size(), "file"), written.front())});
  print(options.format == "json"
            ? dump_json(to_json(estimate), 1) + "\n"
            : report::render(summarise(estimate), options.format, wants_colour()));
  const std::string page =
      options.page.empty() ? git::private_folder(repository) + "whittle/try.html" : options.page;
  write_file_atomically(page, to_html(estimate));
  log("the same, with charts, is in " + page);
  return 0;
}

}  // namespace whittle::job

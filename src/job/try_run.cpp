#include "job/try_run.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/budget.h"
#include "base/console.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"
#include "evidence/kernel_name.h"
#include "git/snapshot.h"
#include "job/local_builds.h"
#include "job/one_command.h"
#include "job/past_builds.h"
#include "plan/gather.h"
#include "recorder/format.h"
#include "report/report.h"
#include "review/commits.h"
#include "review/estimate.h"
#include "select/own_recordings.h"
#include "select/select.h"

namespace whittle::job {
namespace {

// In the folder that keeps a recording: HEAD and the commit with the files that ran.
constexpr const char* kCommits = "commits";
const Strings kCiFiles{".github/**", ".buildkite/**", ".whittle/**", ".circleci/**",
                       ".gitlab-ci.yml"};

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

// Returns 0, or the status of a command that could not run to its end.
int record_anew(const git::Checkout& checkout, const std::string& folder,
                const TryOptions& options) {
  // Parts of it are deleted below.
  if (std::filesystem::exists(folder) && !std::filesystem::is_empty(folder) &&
      !std::filesystem::exists(folder + "steps.yml"))
    throw InputError(folder + " has files of its own; give --keep a new or an empty folder");
  const git::Repository& repository = checkout.opened();
  const std::string head = checkout.head();
  const std::set<std::string> unsaved = unsaved_files(repository, head);
  const bool edited = !unsaved.empty() && !repository.diff_to_work_tree(head, false).empty();
  const OneCommand one(checkout, folder, edited ? git::snapshot(repository) : head, kCiFiles);
  std::filesystem::remove(folder + kCommits);
  PastBuilds::forget(one);
  one.drop_recordings();
  const int status = record_once(one, options.command);
  if (status == 126 || status == 127 || status > 128) return status;
  LocalBuilds(one).start_anew(options.build_folders);
  write_file_atomically(folder + kCommits, head + " " + one.commit + "\n");
  Strings written;
  std::ranges::set_difference(unsaved_files(repository, head), unsaved,
                              std::back_inserter(written));
  std::erase_if(written,
                [&](auto& path) { return (checkout.root + "/" + path).starts_with(folder); });
  if (!written.empty())
    warn({fmt::format("the command itself wrote {} into the checkout, such as {}",
                      counted(written.size(), "file"), written.front())});
  return 0;
}

bool is_of_one_function(const lang::Touch& touch) {
  return touch.fact == evidence::Fact::Launched ||
         (touch.fact == evidence::Fact::EnteredPatched && touch.widening.empty() &&
          touch.name != evidence::kStartUp && touch.name != evidence::kNamedCase);
}

class TryRun {
 public:
  explicit TryRun(const OneCommand& one)
      : evidence_(one.evidence()),
        project_(one.checkout, one.project, one.commit, ignored_),
        recorded_tree_(one.checkout.tree(one.commit)),
        recorded_(*recorded_tree_) {
    own_ = static_cast<size_t>(
        std::ranges::find(evidence_.recordings, "tests", &evidence::Recording::step) -
        evidence_.recordings.begin());
    if (own_ == evidence_.recordings.size()) throw Error("the command left no recording");
    take_as_passed();
    recorded_tree_->walk("", [&](const std::string& path, EntryKind /*kind*/) {
      if (project_.config().ignores(path) && evidence_.facts.who(evidence::Fact::Read, path).any())
        read_though_ignored_.emplace(extension_of(path));
    });
  }

  // The newest come first, since the time may not last.
  void compare_builds(const Strings& commits, PastBuilds&& builds) {
    if (evidence_.maps.empty() || !evidence_.maps.front().problem.empty()) return;
    const auto is_built = [&](const Change& change) {
      return lang::file_kind_of(change.path) == lang::FileKind::Compiled || change.hides_files() ||
             evidence_.maps.front().file(change.path) ||
             project_.config().build_files.match(change.path) != nullptr;
    };
    size_t wanted = 0;
    size_t compared = 0;
    for (size_t i = commits.size() - 1; i > 0; --i) {
      const Budget budget;
      const std::vector<Change>& changes = project_.revisions.diff(commits[i - 1], commits[i]);
      std::optional<select::BuildDiff> diff = select::BuildDiff();
      diff->maps.set(0);
      if (any(changes, is_built)) {
        ++wanted;
        diff = builds.compare(commits[i - 1], commits[i], evidence_);
        compared += diff ? 1 : 0;
      }
      if (!diff) continue;
      // In CI the build is recorded too, and shows that it reads no script beside its sources.
      for (const Change& change : changes) {
        if (!change.hides_files()) diff->sources.insert(change.path);
      }
      build_diffs_[commits[i]] = std::make_shared<const select::BuildDiff>(std::move(*diff));
    }
    if (wanted == 0) return;
    out_.notes.push_back(
        fmt::format("The builds were compared for {} of the {} that changed their sources",
                    compared, counted(wanted, "commit")));
    if (compared < wanted)
      out_.notes.back() +=
          ". The others add nothing to the floor, and were judged from their text, which runs "
          "more, since " +
          builds.problem();
  }

  review::Estimate over(const Strings& commits, size_t every) {
    decide_each(commits, 1, false, [&](auto& commit, auto& base, auto& decision) {
      add(commit, base, decision.steps.back());
    });
    if (out_.commits.empty())
      throw Error("each of these commits edits something that has since been renamed or deleted");
    if (every > 1)
      out_.old = {every, share_with_old(commits, every, false),
                  share_with_old(commits, every, true)};
    return std::move(out_);
  }

 private:
  template <class Take>
  void decide_each(const Strings& commits, size_t every, bool lenient, const Take& take) {
    plan::GatherRequest question{.base = "", .evidence = &evidence_, .request = request()};
    question.request.lenient = lenient;
    review::decide_each(
        project_, commits, question, every, take,
        [&](const std::string& commit, select::ChangeSet& change) {
          for (lang::FileImpact& file : change.files) drop_later_looks(file);
          std::erase_if(change.files, [&](auto& file) { return is_of_no_build(file); });
          if (const auto found = build_diffs_.find(commit); found != build_diffs_.end())
            change.build_diff = found->second;
        });
  }

  // Of the time, over the commits that the estimate counts.
  double share_with_old(const Strings& commits, size_t every, bool lenient) {
    review::Estimate old{.tests = out_.tests};
    decide_each(commits, every, lenient, [&](auto& commit, auto& /*base*/, auto& decision) {
      if (any(out_.commits, [&](auto& counted) { return counted.id == commit.id; }))
        old.add(commit, {}, decision.steps.back());
    });
    return old.mean().duration;
  }

  // A test that fails on this machine would pass on main.
  void take_as_passed() {
    evidence::Recording& recording = evidence_.recordings[own_];
    const bool by_test = recording.suite && recording.suite->problem.empty();
    if (by_test && recording.flaw == evidence::UnusableReason::JobFailed) {
      recording.problem.clear();
      out_.notes.emplace_back("The command failed here. Tests that did not pass are not counted");
    }
    const select::Inputs inputs{project_.config(), project_.pipeline(), request(), &evidence_};
    const select::RecordingStatus status =
        select::own_recordings(inputs, Strings(evidence_.recordings.size())).back().status;
    if (recording.flaw == evidence::UnusableReason::JobFailed && !by_test)
      throw Error("the command failed before it had run its tests; try again once it passes");
    if (!status.usable()) throw Error(fmt::format("{}; {}", status.cause, status.remedy()));
    out_.milliseconds = recording.milliseconds;
    out_.tests = by_test ? recording.suite->tests.size() : 0;
    for (size_t i = 0; i < out_.tests; ++i)
      out_.test_milliseconds += recording.suite->tests[i].milliseconds;
    out_.notes.push_back(
        by_test ? out_.describe_fixed_cost()
                : "Single tests were not told apart, since " +
                      (recording.suite ? recording.suite->problem : "none was recorded"));
    out_.notes.emplace_back(
        "Each commit is judged by today's recording, as if main recorded every commit. Edits of "
        "the CI's own files count as nothing");
  }

  static select::RunRequest request() {
    return {.variant = std::string(evidence::kDefaultVariant)};
  }

  // The recording came across a new file by importing it, or by listing its folder. A recording
  // from before the commit would not have looked for it.
  void drop_later_looks(lang::FileImpact& file) const {
    const auto has_fact = [&](evidence::Fact fact, std::string_view subject) {
      return evidence_.facts.who(fact, subject).any();
    };
    if (!file.change.added() || !recorded_tree_->exists(file.change.path)) return;
    std::erase_if(file.touches, [&](const lang::Touch& touch) {
      return touch.fact == evidence::Fact::LookedFor &&
             (touch.subject != file.change.path ||
              has_fact(evidence::Fact::Imported, file.change.path) ||
              has_fact(evidence::Fact::Listed, parent_of(touch.subject)));
    });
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
      review::Estimate alone{.tests = out_.tests};
      alone.add(commit, changes, step);
      out_.left_out.push_back(alone.commits.front());
    } else {
      out_.add(commit, changes, step);
      out_.commits.back().floor = floor_of(changes, base, commit.id);
    }
  }

  // The share of the time of the tests that themselves ran an edited function.
  double floor_of(const std::vector<Change>& changes, const std::string& base,
                  const std::string& commit) {
    if (out_.tests == 0) return 0;
    const evidence::StoredFacts& facts = evidence_.facts;
    Bitmap tests;
    const auto add = [&](evidence::Fact fact, std::string_view subject, std::string_view name) {
      Bitmap own = facts.who(fact, subject, name);
      for (const auto& work :
           facts.names(evidence::Fact::Inherited, evidence::use_of(fact, subject, name)))
        own = own - facts.who(work);
      tests |= own;
    };
    for (const Change& change : changes) {
      if (lang::file_kind_of(change.path) != lang::FileKind::Module || change.deleted()) continue;
      const auto before = lang::definitions(project_.revisions.sources(base), change.path);
      for (const auto& [name, digest] :
           lang::definitions(project_.revisions.sources(commit), change.path)) {
        if (const auto was = before.find(name); was != before.end() && was->second == digest)
          continue;
        add(evidence::Fact::EnteredPython, change.path, name);
        add(evidence::Fact::Launched, name, "");
      }
    }
    if (const auto built = build_diffs_.find(commit); built != build_diffs_.end()) {
      for (const lang::Touch& touch : built->second->difference.touches) {
        if (is_of_one_function(touch)) add(touch.fact, touch.subject, touch.name);
      }
    }
    const auto& suite = evidence_.recordings[own_].suite->tests;
    const size_t first = facts.bits_of_tests(own_).first;
    double spent = 0;
    for (size_t i = 0; i < suite.size(); ++i) {
      if (suite[i].passed && tests.test(first + i)) spent += review::weight_of(suite[i]);
    }
    return spent / review::weight_of(suite);
  }

  Warnings ignored_;
  evidence::Evidence evidence_;
  size_t own_ = 0;  // the index of the command's recording
  std::map<std::string, std::shared_ptr<const select::BuildDiff>> build_diffs_;  // by commit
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
  const std::string folder = options.kept.empty()
                                 ? git::private_folder(repository) + "whittle/try/"
                                 : std::filesystem::absolute(options.kept).string() + "/";
  if (!options.command.empty()) {
    review::first_parents(repository, checkout.head(), "",
                          options.commits);  // a mistake must not cost a run
    if (const int status = record_anew(checkout, folder, options)) return status;
  }
  if (!std::filesystem::exists(folder + kCommits))
    throw InputError(folder + " has no recording to judge again; give a command after --");
  const std::string kept = read_file(folder + kCommits);
  const auto ids = split(kept, " \n");
  if (ids.size() != 2 || !repository.resolve(std::string(ids[1])))
    throw InputError("the recording in " + folder + " is of a commit that this clone lacks");
  const OneCommand one(checkout, folder, std::string(ids[1]), kCiFiles);
  const LocalBuilds builds(one);
  one.drop_evidence();
  one.collect(builds.maps());
  const Strings commits =
      review::first_parents(repository, std::string(ids[0]), "", options.commits);
  TryRun run(one);
  run.compare_builds(commits, PastBuilds(one, builds.folders(), options.build_seconds));
  const review::Estimate estimate = run.over(commits, options.every);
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

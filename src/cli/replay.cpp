#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/budget.h"
#include "cli/commands.h"
#include "cli/drifts.h"
#include "cli/stores.h"
#include "review/history.h"
#include "select/select.h"

namespace whittle::cli {
namespace {

// The first parents from `tip`, oldest first. The first is only the base of the second.
Strings range_of(const git::Repository& repository, const std::string& tip,
                 const ReplayOptions& options) {
  const auto base = repository.resolve(options.plan.base);
  if (!options.plan.base.empty() && !base)
    throw InputError("the base " + options.plan.base + " is not in the clone");
  Strings commits{tip};
  while (base ? commits.back() != *base : commits.size() <= options.commits) {
    const Strings& parents = repository.commit(commits.back())->parents;
    if (parents.empty() || repository.commit(parents.front()) == nullptr) break;
    commits.push_back(parents.front());
  }
  if (base && commits.back() != *base)
    throw InputError(options.plan.base + " is not among the first parents of the head");
  if (commits.size() < 2)
    throw InputError(repository.shallow()
                         ? "this shallow clone has no history (try: git fetch --unshallow)"
                         : "replay needs a commit that has a parent");
  std::reverse(commits.begin(), commits.end());
  return commits;
}

void show_progress(size_t done, size_t total) {
  if (isatty(STDERR_FILENO) != 0) {
    std::fputs(fmt::format("\rwhittle: replayed {} of {}{}", done, total, done == total ? "\n" : "")
                   .c_str(),
               stderr);
  } else if (done * 10 / total != (done - 1) * 10 / total) {
    log(fmt::format("replayed {} of {}", done, total));
  }
}

class Replayer {
 public:
  Replayer(const ReplayOptions& options, const git::Repository& repository, Project& project,
           const evidence::Evidence* evidence)
      : options_(options), repository_(repository), project_(project), evidence_(evidence) {}

  select::Decision decide(const std::string& base, const std::string& head) {
    project_.move_to(head);
    try {
      const Budget budget;
      select::Inputs inputs = request();
      Warnings ignored;
      inputs.evidence = evidence_;
      inputs.change = project_.span(base, head, evidence_, false, ignored);
      if (evidence_ != nullptr) judge_freshness(base, inputs);
      return select::decide(inputs);
    } catch (const Error& error) {
      return run_everything(request(), error);
    }
  }

 private:
  select::Inputs request() const {
    return inputs_for(project_, options_.plan, options_.plan.labels);
  }

  void judge_freshness(const std::string& base, select::Inputs& inputs) {
    const git::Repository::Commit* made = repository_.commit(evidence_->commit);
    const int64_t time = made != nullptr ? made->time : 0;
    inputs.base_time = options_.assume_fresh ? time : repository_.commit(base)->time;
    const bool expired = std::abs(inputs.base_time - time) >
                         int64_t{project_.config().evidence.max_days} * 24 * 60 * 60;
    if (!options_.assume_fresh && !expired) {
      Warnings ignored;
      return add_drifts(project_, repository_, base, inputs, ignored);
    }
    for (const evidence::Recording& recording : evidence_->recordings)
      inputs.drifts[recording.commit].time = time;
    for (const evidence::KernelMap& map : evidence_->maps) inputs.drifts[map.commit].time = time;
  }

  const ReplayOptions& options_;
  const git::Repository& repository_;
  Project& project_;
  const evidence::Evidence* evidence_;
};

}  // namespace

int replay(const ReplayOptions& options) {
  const Checkout checkout(options.plan.project.repo);
  if (!checkout.repository) throw InputError(checkout.problem);
  const git::Repository& repository = *checkout.repository;
  const auto tip = repository.resolve(options.plan.head.empty() ? "HEAD" : options.plan.head);
  if (!tip) throw InputError("the head is not in the clone");
  const Strings commits = range_of(repository, *tip, options);
  Warnings warnings;
  Project project(checkout, options.plan.project, *tip, warnings);
  std::unique_ptr<evidence::Evidence> evidence;
  try {
    evidence = read_evidence(options.plan.evidence, project.config(), checkout, *tip);
  } catch (const Error& error) {
    warnings.push_back(std::string("going on without evidence: ") + error.what());
  }
  warn(warnings);

  review::History history;
  history.notes.push_back(
      !evidence ? "there is no evidence, so paths, Dockerfiles and commands decide"
                : fmt::format("the evidence is of {}, and {}", evidence->commit.substr(0, 12),
                              options.assume_fresh
                                  ? "is taken to be fresh throughout, so this is an estimate"
                                  : "counts only where it is fresh"));
  Replayer replayer(options, repository, project, evidence.get());
  project.move_to(commits.front());
  for (size_t i = 1; i < commits.size(); ++i) {
    const git::Repository::Commit& commit = *repository.commit(commits[i]);
    history.add({commits[i], commit.subject, commit.time},
                replayer.decide(commits[i - 1], commits[i]));
    show_progress(i, commits.size() - 1);
  }
  if (options.format == "json") {
    print(dump_json(review::to_json(history), 1) + "\n");
  } else if (options.format == "html") {
    print(review::to_html(history));
  } else {
    print_summary(review::summarise(history), options.format);
  }
  return 0;
}

}  // namespace whittle::cli

#include "review/replay.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "base/console.h"
#include "base/path.h"
#include "plan/gather.h"
#include "plan/stores.h"
#include "report/report.h"
#include "review/commits.h"
#include "review/history.h"

namespace whittle::review {
namespace {

// What `init` has just written serves until it is committed.
plan::ProjectOptions with_uncommitted_files(plan::ProjectOptions options,
                                            const git::Checkout& checkout, const Tree& head) {
  const std::string name(config::kConfigFile);
  if (!options.config.empty() || checkout.root.empty() || head.exists(name)) return options;
  const DiskTree disk(checkout.root);
  if (!disk.exists(name)) return options;
  options.config = join_path(checkout.root, name);
  const Strings files = config::load(config::read_file(disk, name), {}, disk).pipelines;
  if (options.pipelines.empty() &&
      any(files, [&](auto& file) { return !head.leads_to_entry(file); })) {
    for (const std::string& file : files)
      options.pipelines.push_back(join_path(checkout.root, file));
  }
  return options;
}

}  // namespace

int replay(const ReplayOptions& options) {
  const git::Checkout checkout(options.plan.project.repo);
  if (!checkout.repository) throw InputError(checkout.problem);
  const git::Repository& repository = *checkout.repository;
  const auto tip = repository.resolve(options.plan.head.empty() ? "HEAD" : options.plan.head);
  if (!tip) throw InputError("the head is not in the clone");
  const Strings commits = first_parents(repository, *tip, options.plan.base, options.commits);
  Warnings warnings;
  plan::Project project(
      checkout, with_uncommitted_files(options.plan.project, checkout, *repository.tree(*tip)),
      *tip, warnings);
  std::unique_ptr<evidence::Evidence> evidence;
  try {
    evidence = plan::read_evidence(options.plan.evidence, project.config(), checkout, *tip);
  } catch (const Error& error) {
    warnings.push_back(std::string("going on without evidence: ") + error.what());
  }
  warn(warnings);

  History history;
  history.notes.push_back(
      !evidence ? "there is no evidence, so paths, Dockerfiles and commands decide"
                : fmt::format("the evidence is of {}, and {}", evidence->commit.substr(0, 12),
                              options.assume_fresh
                                  ? "is taken to be fresh throughout, so this is an estimate"
                                  : "counts only where it is fresh"));
  plan::GatherRequest question{"", evidence.get(),
                               plan::request_of(options.plan, options.plan.labels)};
  decide_each(project, commits, question, options.assume_fresh ? 1 : 0,
              [&](auto& commit, auto& /*base*/, auto& decision) { history.add(commit, decision); });
  if (options.format == "json") {
    print(dump_json(to_json(history), 1) + "\n");
  } else if (options.format == "html") {
    print(to_html(history));
  } else {
    print(report::render(summarise(history), options.format, wants_colour()));
  }
  return 0;
}

}  // namespace whittle::review

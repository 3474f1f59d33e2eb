#include "plan/plan.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "ci/platform.h"
#include "git/history.h"
#include "plan/base.h"
#include "plan/builds.h"
#include "plan/gather.h"
#include "plan/stores.h"
#include "select/select.h"
#include "select/split.h"

namespace whittle::plan {
namespace {

using select::Code;

int level_of(const Strings& labels) {
  constexpr std::string_view kPrefix = "ci-level ";
  int64_t level = 1;
  for (const std::string& label : labels) {
    if (!label.starts_with(kPrefix)) continue;
    const int64_t asked = parse_int(trim(label.substr(kPrefix.size()))).value_or(0);
    if (asked < 1 || asked > pipeline::kHighestLevel) {
      throw InputError(
          fmt::format("unknown level in the label '{}'; choose from 'ci-level 1' to 'ci-level {}'",
                      label, pipeline::kHighestLevel));
    }
    level = std::max(level, asked);
  }
  return static_cast<int>(level);
}

class Planner {
 public:
  explicit Planner(const PlanOptions& options) : options_(options) {
    plan_.checkout = std::make_unique<git::Checkout>(options.project.repo);
    const auto& opened = plan_.checkout->repository;
    repository_ = opened ? &*opened : nullptr;
    if (!options.pretend) ci_ = ci::current_build(repository_, warnings_);
    ci_.labels.insert(ci_.labels.end(), options.labels.begin(), options.labels.end());
  }

  Plan run() {
    open_project();
    try {
      find_base();
      plan_.decision = decide_with_evidence();
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      warnings_.emplace_back(error.what());
      plan_.decision = decide_without_diff(error);
    }
    plan_.decision.base = base_;
    plan_.decision.head = head_;
    plan_.decision.keeps_passes = takes_passes() && !options_.shadow;
    plan_.decision.show_output = plan_.project->config().known.show_output;
    plan_.decision.shadow = options_.shadow;
    for (std::string& warning : warnings_) {
      if (!has(plan_.decision.warnings, warning))
        plan_.decision.warnings.push_back(std::move(warning));
    }
    return std::move(plan_);
  }

 private:
  void open_project() {
    problem_ = plan_.checkout->problem;
    if (repository_ != nullptr) {
      const std::string revision = !options_.head.empty()                       ? options_.head
                                   : options_.base.empty() && !ci_.head.empty() ? ci_.head
                                                                                : "HEAD";
      const auto head = repository_->resolve(revision);
      if (!head)
        problem_ = revision == "HEAD" ? "there is no commit yet"
                                      : fmt::format("the head {} is not in the clone", revision);
      head_ = head ? *head : repository_->resolve("HEAD").value_or("");
      if (plan_.checkout->root.empty() && (head_.empty() || options_.worktree)) {
        throw InputError(options_.worktree
                             ? "--worktree needs a work tree, and this repository is bare"
                             : problem_);
      }
    }
    on_disk_ = options_.worktree || (options_.tracked_edits && has_tracked_edits());
    plan_.project = std::make_unique<Project>(*plan_.checkout, options_.project, tip(), warnings_);
    plan_.project->revisions.counts_untracked = options_.worktree;
  }

  bool has_tracked_edits() const {
    return problem_.empty() && !plan_.checkout->root.empty() && head_ == plan_.checkout->head() &&
           !repository_->diff_to_work_tree(head_, false).empty();
  }

  std::string tip() const { return on_disk_ ? "" : head_; }

  void find_base() {
    if (!problem_.empty()) throw Error(problem_);
    if (options_.pretend) {
      base_ = head_;
      return;
    }
    std::string revision = options_.base.empty() ? ci_.base : options_.base;
    if (revision.empty() && ci_.pushed && options_.recording) revision = last_recorded();
    if (revision.empty() && options_.worktree) revision = "HEAD";
    if (revision.empty())
      throw Error(ci_.no_base.empty() ? "there is no base to compare with (pass --base)"
                                      : ci_.no_base);
    target_ = resolve_base(*repository_, revision).value_or("");
    base_ = options_.is_exact_base ? target_
                                   : merge_base(*repository_, revision, head_, options_.worktree);
    if (ci_.base_is_ancestor && options_.base.empty() && base_ != target_)
      throw Error("the push rewrote the branch's history");
  }

  // The nearest earlier commit of this branch that has evidence; "" if there is none.
  std::string last_recorded() const {
    const auto store = open_store(options_.evidence, plan_.project->config(), *plan_.checkout);
    if (!store) return "";
    auto entries = ancestors(evidence::read_index(*store), *repository_, head_);
    std::erase_if(entries, [&](auto& entry) { return head_.starts_with(entry.commit); });
    return entries.empty() ? "" : nearest(entries, *repository_, head_).commit;
  }

  GatherRequest question(const evidence::Evidence* evidence) const {
    select::RunRequest request = request_of(options_, ci_.labels);
    request.base_may_have_failed =
        (options_.recording && ci_.pushed) ||
        (ci_.base_is_ancestor && (options_.recording || options_.base.empty()));
    request.is_recorded = options_.recording;
    request.is_shadow = options_.shadow;
    request.on_main = ci_.on_default_branch();
    request.of_branch = !ci_.branch.empty() && !ci_.is_proposed_change;
    const auto ask = [&](bool asked, const std::string& how) {
      if (asked)
        request.run_everything.push_back({Code::Requested, "", how + select::kRunningEverything});
    };
    ask(options_.run_all, "--run-all was given");
    ask(has(ci_.labels, "ci-all"), "the label ci-all is set");
    ask(ci_.scheduled, "this is a scheduled build");
    const auto demands = ci::platform_named(plan_.project->pipeline().platform)->demands;
    if (demands != nullptr && !options_.pretend) {
      for (const ci::Demand& demand : demands(ci_.labels)) {
        ask(true, demand.how);
        request.optional = request.optional || demand.optional_too;
      }
    }
    // With no merge base, the target still shows which filters are new.
    return {base_.empty() ? target_ : base_, evidence, request, options_.pretend,
            options_.whole_files};
  }

  // A build of main must show that its own commit passes.
  bool takes_passes() const {
    return !options_.passed.empty() && !options_.recording && !ci_.on_default_branch();
  }

  void add_pushes(select::Inputs& inputs) {
    if (!takes_passes() || !inputs.request.run_everything.empty()) return;
    try {
      plan_.pushes = options_.read_pushes(options_.passed, *plan_.project, warnings_);
      for (const auto& push : plan_.pushes) {
        const Budget budget;
        const int64_t age =
            repository_->commit(head_)->time - repository_->commit(push->commit)->time;
        if (age > int64_t{inputs.config.evidence.max_days} * 86400) continue;
        Warnings ignored;  // the change from the base has given them
        inputs.pushes.push_back(
            gather(*plan_.project,
                   {push->commit, push.get(), inputs.request, {}, options_.whole_files}, ignored));
      }
    } catch (const Error& error) {
      warnings_.push_back(std::string("some tests that passed before run again: ") + error.what());
    }
  }

  select::Decision decide(const evidence::Evidence* evidence) {
    const Budget budget;
    select::Inputs inputs = gather(*plan_.project, question(evidence), warnings_);
    compare_builds(options_.maps, on_disk_ ? "" : head_, inputs, warnings_);
    add_pushes(inputs);
    select::Decision decision = select::decide(inputs);
    select::deal_tests(inputs, decision);
    return decision;
  }

  select::Decision decide_with_evidence() {
    const std::vector<Change> changes =
        options_.pretend ? std::vector<Change>() : plan_.project->revisions.diff(base_, tip());
    try {
      check_store(options_.evidence, *plan_.project, *plan_.checkout, changes);
      plan_.evidence =
          read_evidence(options_.evidence, plan_.project->config(), *plan_.checkout, base_);
      if (plan_.evidence) return decide(plan_.evidence.get());
    } catch (const UntrustedDiff&) {
      throw;
    } catch (const Error& error) {
      warnings_.push_back(std::string("going on without evidence: ") + error.what());
    }
    plan_.evidence.reset();
    return decide(nullptr);
  }

  // Everything runs, as in a scheduled build. Evidence then serves only to deal the tests.
  select::Decision decide_without_diff(const std::exception& cause) {
    select::Inputs inputs = gather_without_diff(*plan_.project, question(nullptr), cause);
    select::Decision decision = select::decide(inputs);
    select::deal_tests(inputs, decision);
    if (!problem_.empty() || !any(decision.steps, [](auto& step) { return step.deal.has_value(); }))
      return decision;
    try {
      plan_.evidence =
          read_evidence(options_.evidence, plan_.project->config(), *plan_.checkout, head_);
      inputs.evidence = plan_.evidence.get();
      select::Decision dealt = select::decide(inputs);
      select::deal_tests(inputs, dealt);
      for (size_t i = 0; i < dealt.steps.size(); ++i) {
        if (!dealt.steps[i].deal) continue;
        decision.steps[i].tests = std::move(dealt.steps[i].tests);
        decision.steps[i].deal = std::move(dealt.steps[i].deal);
      }
    } catch (const Error& error) {
      warnings_.push_back(std::string("splitting the tests without their recorded times: ") +
                          error.what());
    }
    return decision;
  }

  const PlanOptions& options_;
  Plan plan_;
  const git::Repository* repository_ = nullptr;
  ci::Build ci_;
  Warnings warnings_;
  std::string problem_;  // why no diff can be trusted
  bool on_disk_ = false;
  std::string head_;
  std::string target_;  // what the change will merge into
  std::string base_;
};

}  // namespace

select::RunRequest request_of(const PlanOptions& options, const Strings& labels) {
  const int level = level_of(labels);
  return {.optional = options.optional,
          .level = level,
          .variant = options.variant.empty() ? std::to_string(level) : options.variant};
}

Plan make_plan(const PlanOptions& options) { return Planner(options).run(); }

}  // namespace whittle::plan

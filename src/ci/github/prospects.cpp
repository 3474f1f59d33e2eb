#include "ci/github/prospects.h"

#include <fmt/core.h>

#include "base/path.h"
#include "base/unicode.h"
#include "ci/github/adopt.h"
#include "ci/github/markers.h"
#include "ci/github/running.h"
#include "ci/github/triggers.h"

namespace whittle::ci::github {
namespace {

struct Prospect {
  bool recorded = false;
  bool skips = false;
  bool narrows = false;
  std::string why{};  // it does not do both
  std::string mend{};
  bool hooked = false;
  bool usable = false;  // its recording can show that a change does not affect it

  bool operator==(const Prospect&) const = default;

  const char* verdict() const {
    return skips && narrows ? "can be skipped, and can leave tests out"
           : skips          ? "runs all its tests, or is skipped"
           : narrows        ? "always starts, and can leave tests out"
           : usable         ? "runs all its tests, and always starts"
           : recorded       ? "is recorded, but always runs in full"
           : hooked         ? "is not recorded"
                            : "is left alone";
  }
};

class Prospector {
 public:
  Prospector(const pipeline::Pipeline& pipeline, const Adoption::LeftAlone& left_alone, bool tests,
             const Tree& tree)
      : pipeline_(pipeline),
        all_(*origins(pipeline)),
        left_alone_(left_alone),
        tests_(tests),
        tree_(tree) {
    for (const WorkflowPosition& origin : all_) {
      if (origin.twin) twinned_.set(*origin.twin);
      if (origin.twin) paired_files_.insert(all_[*origin.twin].file);
      if (runs_for_proposed_changes(origin.started)) proposing_.insert(origin.file);
    }
    // A step stands after all that it needs.
    for (size_t i = 0; i < all_.size(); ++i) found_.push_back(prospect_of(i));
    for (size_t i = all_.size(); i-- > 0;) keep_needs_of(i);
  }

  std::string text() const {
    std::string out;
    size_t legs = 0;
    size_t recorded = 0;
    size_t skipping = 0;
    size_t narrowing = 0;
    for (size_t i = 0; i < all_.size();) {
      size_t end = i;
      while (end < all_.size() && pipeline_.steps[end].job == pipeline_.steps[i].job) ++end;
      if (proposing_.contains(all_[i].file)) out += lines_for(i, end);
      for (; i < end; ++i) {
        if (!proposing_.contains(all_[i].file) || pipeline_.steps[i].work.main_only) continue;
        ++legs;
        recorded += found_[i].recorded ? 1 : 0;
        skipping += found_[i].skips ? 1 : 0;
        narrowing += found_[i].narrows ? 1 : 0;
      }
    }
    if (proposing_.empty())
      return "No listed workflow runs for pull requests, so nothing is skipped yet. Name theirs "
             "with "
             "--workflow too.\n\n";
    return fmt::format(
        "Of the jobs and legs of a pull request, {} of {} will be recorded, {} can be skipped, and "
        "{} can leave tests out.\n\n{}\n",
        recorded, legs, skipping, narrowing, out);
  }

 private:
  // Legs that fare alike share their lines.
  std::string lines_for(size_t first, size_t end) const {
    std::vector<std::pair<Prospect, Strings>> groups;
    for (size_t i = first; i < end; ++i) {
      auto group = std::ranges::find(groups, found_[i], &std::pair<Prospect, Strings>::first);
      if (group == groups.end()) group = groups.insert(group, {found_[i], {}});
      group->second.push_back(pipeline_.steps[i].key);
    }
    std::string out;
    for (const auto& [prospect, keys] : groups) {
      const std::string& job = pipeline_.steps[first].job;
      const bool listed = groups.size() > 1 && keys.size() > 1;
      out += printable(fmt::format("{}{} {}{}{}.", keys.size() > 1 ? job : keys.front(),
                                   keys.size() > 1 ? fmt::format(", in {} legs,", keys.size()) : "",
                                   prospect.verdict(), prospect.why.empty() ? "" : ": ",
                                   prospect.why)) +
             "\n";
      if (!prospect.mend.empty()) out += printable("    To mend that, " + prospect.mend) + ".\n";
      for (size_t i = 0; listed && i < keys.size(); ++i) out += "    " + printable(keys[i]) + "\n";
    }
    return out;
  }

  std::string setting(size_t step, std::string_view option) const {
    return fmt::format("set jobs: {{{}: {{{}: true}}}}", pipeline_.steps[step].job, option);
  }

  // Inside one call of a workflow a job goes by its id, so that the legs share their lines.
  std::string name_for(size_t step, size_t other) const {
    return in_one_job(step, other) && all_[step].inner != all_[other].inner
               ? all_[other].inner
               : pipeline_.steps[other].key;
  }

  bool in_one_job(size_t step, size_t other) const {
    return pipeline_.steps[step].job == pipeline_.steps[other].job;
  }

  Prospect unhooked(const WorkflowPosition& origin) const {
    auto found = left_alone_.find({origin.inner_file, origin.inner});
    if (found == left_alone_.end()) found = left_alone_.find({origin.file, origin.job});
    if (found == left_alone_.end()) return {.why = "it does not have whittle's action"};
    const std::string& why = found->second;
    return {.why = why,
            .mend = contains(why, "`uses` cannot") ? "pass --action"
                    : contains(why, "its checkout")
                        ? "check all of the project out, in one step with no condition"
                    : contains(why, "anchor") ? "write the job out as a block"
                                              : ""};
  }

  std::optional<Prospect> unrecorded(size_t i) const {
    const pipeline::Step& step = pipeline_.steps[i];
    const WorkflowPosition& origin = all_[i];
    if (!step.work.unrecordable_system().empty())
      return Prospect{.why = "it does not run on Linux"};
    if (!origin.hook_info.hooked) return unhooked(origin);
    if (!origin.may_upload)
      return Prospect{.why = "a download of its run would take whittle's artifacts"};
    if (!step.options.record) return Prospect{.why = "the config has `record: false` for it"};
    if (!stand_in_among(pipeline_, mistakable_for(pipeline_, i)))
      return Prospect{.why = "a run cannot tell it from another call of the same workflow",
                      .mend = "give each call an input with a value of its own"};
    if (twinned_.test(i)) return std::nullopt;
    if (is_off_on_main(origin.inner_job["if"]) ||
        is_off_on_main(origin.started["jobs"][origin.job]["if"]))
      return Prospect{.why = "its `if` keeps it from running on main", .mend = "let it run there"};
    if (runs_on_main(origin.started)) return std::nullopt;
    if (paired_files_.contains(origin.file))
      return Prospect{.why = "no job of main's workflow is defined alike", .mend = "add one there"};
    auto [others, is_new] = counterparts_.try_emplace(origin.file);
    if (is_new) others->second = counterparts_on_main(origin.started, tree_);
    std::erase_if(others->second, [&](const std::string& file) {
      return any(all_, [&](const WorkflowPosition& listed) { return listed.file == file; });
    });
    return Prospect{.why = "nothing runs it on main",
                    .mend = others->second.empty() ? "run the workflow on `push` to main too"
                                                   : "add --workflow " + others->second.front()};
  }

  Prospect prospect_of(size_t i) const {
    using NotRecorded = pipeline::Work::NotRecorded;
    if (auto prospect = unrecorded(i)) {
      prospect->hooked = all_[i].hook_info.hooked;
      return *prospect;
    }
    const pipeline::Step& step = pipeline_.steps[i];
    const std::string& name = step.work.unseen_name;
    if (step.work.unseen == NotRecorded::Plugin)
      return {true, false, false, name + " is not recorded",
              "list it under setup_only, if it runs none of your code"};
    if (step.work.unseen == NotRecorded::Steps)
      return {true, false, false, name + " cannot be recorded",
              "do that work in a step of bash after whittle's action"};
    if (step.work.unseen == NotRecorded::EventValue)
      return {true, false, false, "what it does depends on " + name,
              setting(i, "same_on_main") + ", if that changes nothing that it tests"};
    for (const size_t need : step.order.producers.members()) {
      if (found_[need].usable) continue;
      // The setting would hold for every job of a called workflow, and so for its builds.
      const std::string other_way =
          in_one_job(i, need) ? "" : ", or if it builds nothing, " + setting(need, "gate");
      return {true, false, false, fmt::format("it needs {}, which does", name_for(i, need)),
              "see to that job" + other_way};
    }
    Prospect prospect{true, true, step.options.tests.value_or(tests_)};
    prospect.usable = true;
    if (!prospect.narrows) {
      prospect.why = tests_ ? "an action or the config asks for them all" : "single tests are off";
      prospect.mend = tests_ ? setting(i, "tests") : "set tests: true";
    }
    const bool asks = contains(all_[i].started["jobs"][all_[i].job]["if"].text(), kSkipOutput);
    if (step.work.open_legs || step.work.unseen == NotRecorded::RunTimeValue) {
      prospect.why = "only a run can tell " + (step.work.open_legs ? "its legs" : name);
      prospect.mend = "write that in the workflow";
    } else if (step.options.always || (!asks && !all_[i].hook_info.only_scripts)) {
      prospect.why = "its `if` does not ask whittle";
      prospect.mend =
          "write it as a block that runs only after jobs that passed, and do not use --in-job";
    } else {
      return prospect;
    }
    prospect.skips = false;
    return prospect;
  }

  // What always starts takes all that it needs with it.
  void keep_needs_of(size_t i) {
    const pipeline::Step& step = pipeline_.steps[i];
    if (found_[i].skips || step.work.main_only) return;
    for (const size_t need : step.order.upstream.members()) {
      if (!std::exchange(found_[need].skips, false)) continue;
      found_[need].why = name_for(need, i) + " needs it, and always starts";
      found_[need].mend = fmt::format(
          "see to that job, or if it only sums up results, let {} take its place", kGateJob);
    }
  }

  const pipeline::Pipeline& pipeline_;
  const std::vector<WorkflowPosition>& all_;
  const Adoption::LeftAlone& left_alone_;
  bool tests_;
  const Tree& tree_;
  pipeline::StepSet twinned_;
  std::set<std::string> paired_files_;
  std::set<std::string> proposing_;  // the files that run for pull requests
  mutable std::map<std::string, Strings> counterparts_;
  std::vector<Prospect> found_;
};

}  // namespace

std::string prospects(const pipeline::Pipeline& pipeline, const Adoption::LeftAlone& left_alone,
                      bool tests, const Tree& tree) {
  return Prospector(pipeline, left_alone, tests, tree).text();
}

}  // namespace whittle::ci::github

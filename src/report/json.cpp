#include "report/json.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/unicode.h"
#include "report/deal_json.h"

namespace whittle::report {
namespace {

constexpr int kVersion = 1;

template <class Range, class Convert>
OrderedJson array_of(const Range& items, Convert convert) {
  OrderedJson array = OrderedJson::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

OrderedJson reason_json(const select::Reason& reason) {
  OrderedJson out = object_for(4);
  out["code"] = select::name_of(reason.code);
  out["path"] = valid_utf8(reason.path);
  out["detail"] = valid_utf8(reason.detail);
  if (!reason.widening.empty()) out["widening"] = reason.widening;
  return out;
}

OrderedJson change_json(const select::ChangedFile& file) {
  OrderedJson out{{"path", valid_utf8(file.path)}, {"status", file.status}};
  if (!file.lines.empty()) {
    out["hunks"] = array_of(file.lines, [](const Hunk& hunk) {
      return OrderedJson{{"old_start", hunk.old_start},
                         {"old_count", hunk.old_count},
                         {"new_start", hunk.new_start},
                         {"new_count", hunk.new_count}};
    });
  }
  if (!file.widened.empty()) out["widened"] = valid_utf8(file.widened);
  if (!file.widening.empty()) out["widening"] = file.widening;
  return out;
}

OrderedJson tests_json(const select::TestChoice& choice, size_t jobs, bool is_dealt) {
  OrderedJson out = object_for(24);
  out["total"] = choice.total();
  out["selected"] = choice.total() - choice.left_out.count();
  out["seconds"] = (choice.milliseconds(true) + 999) / 1000;
  out["selected_seconds"] = (choice.milliseconds(false) + 999) / 1000;
  if (choice.passed.any()) out["passed"] = choice.passed.count();
  if (choice.is_standalone) out["standalone"] = true;
  if (choice.all) out["all"] = reason_json(*choice.all);
  out["reasons"] = array_of(choice.groups, [](const select::TestChoice::Group& group) {
    OrderedJson reason = reason_json(group.reason);
    reason["tests"] = group.tests.size();
    return reason;
  });
  if (!choice.left_out.any() && !is_dealt) return out;
  if (jobs > 1) out["shards"] = jobs;
  // No runner may leave tests out unless it checks the plan, as those of whittle 2 do not.
  out["runners"] = 0;
  out["checking_runners"] = choice.suite.runners;
  if (choice.left_out.any()) out["ground"] = choice.ground;
  out["imports"] = array_of(choice.may_raise, valid_utf8);
  std::string writers;
  std::string touched;
  for (size_t i = 0; i < choice.suite.tests.size(); ++i) {
    const evidence::Test& test = choice.suite.tests[i];
    if (!choice.left_out.test(i)) touched += fmt::format("{:016x}", test.digest);
    if (test.leaves != evidence::Leaves::Nothing) writers += fmt::format("{:016x}", test.digest);
  }
  out["writers"] = std::move(writers);
  out["touched"] = std::move(touched);
  // A test that runs may be another job's.
  const select::TestSet absent =
      is_dealt ? select::TestSet::range(0, choice.total()) : choice.left_out;
  const auto digests = [&](const select::TestSet& tests,
                           std::optional<evidence::Leaves> leaves = {}) {
    std::string joined;
    for (const size_t index : (tests & absent).members()) {
      const evidence::Test& test = choice.suite.tests[index];
      if (!leaves || test.leaves == leaves) joined += fmt::format("{:016x}", test.digest);
    }
    return joined;
  };
  out["leave_out"] = digests(choice.left_out);
  out["leave_state_in_file"] = digests(choice.left_out, evidence::Leaves::StateInFile);
  out["leave_state"] = digests(choice.left_out, evidence::Leaves::State);
  out["importers"] = digests(choice.importers);
  out["fillers"] = digests(choice.fillers);
  out["installed"] = valid_utf8(join(choice.installed, " "));
  out["reached"] = valid_utf8(join(choice.reached, " "));
  out["assumed"] = join(choice.assumed, "");
  out["expected"] = valid_utf8(join(choice.expected, ""));
  out["pure"] = valid_utf8(join(choice.pure, " "));
  return out;
}

OrderedJson step_json(const select::StepDecision& step) {
  OrderedJson out = object_for(16);
  out["key"] = step.key;
  out["label"] = step.label;
  out["target"] = step.target;
  out["jobs"] = step.jobs;
  out["job"] = step.job;
  out["soft_fail"] = step.soft_fail;
  out["seconds"] = (step.milliseconds + 999) / 1000;
  out["run"] = step.run;
  out["baseline"] = step.baseline;
  out["worth_running"] = step.worth_running;
  out["reasons"] = array_of(step.reasons, reason_json);
  out["more_reasons"] = step.more_reasons;
  OrderedJson& standing = out["standing"] = object_for(3);
  standing["kind"] = step.status.kind();
  standing["code"] = step.status.code();
  standing["cause"] = valid_utf8(step.status.cause);
  if (!step.systems.empty()) out["systems"] = array_of(step.systems, valid_utf8);
  if (step.tests) out["tests"] = tests_json(*step.tests, step.jobs, step.deal.has_value());
  if (step.deal) out["split"] = deal_json(*step.deal);
  return out;
}

// A job's entry is that of the leg that says most, with the sums of all, which follow in `legs`.
OrderedJson job_json(std::span<const select::StepDecision> legs) {
  const auto running = std::find_if(legs.begin(), legs.end(), [](auto& leg) { return leg.run; });
  select::StepDecision job = running != legs.end() ? *running : legs.front();
  job.key = job.job;
  job.label.clear();
  job.tests.reset();
  job.deal.reset();
  job.jobs = 0;
  job.milliseconds = 0;
  for (const select::StepDecision& leg : legs) {
    job.jobs += leg.jobs;
    job.milliseconds += leg.milliseconds;
    job.baseline = job.baseline || leg.baseline;
    for (const std::string& system : leg.systems) {
      if (!has(job.systems, system)) job.systems.push_back(system);
    }
    if (job.status.usable()) job.status = leg.status;
  }
  OrderedJson out = step_json(job);
  out["legs"] = array_of(legs, step_json);
  return out;
}

}  // namespace

std::string json(const select::Decision& decision) {
  OrderedJson out{{"version", kVersion},      {"base", decision.base},
                  {"head", decision.head},    {"evidence", decision.evidence},
                  {"level", decision.level},  {"run_all", decision.run_all},
                  {"shadow", decision.shadow}};
  if (!decision.checkers.empty()) out["checkers"] = decision.checkers;
  if (decision.keeps_passes) out["keeps_passes"] = {{"show_output", decision.show_output}};
  out["causes"] = array_of(decision.causes, reason_json);
  out["warnings"] = array_of(decision.warnings, valid_utf8);
  out["changes"] = array_of(decision.changes, change_json);
  out["untested"] = array_of(decision.untested, [](const select::UntestedKernel& kernel) {
    return OrderedJson{{"path", valid_utf8(kernel.path)}, {"kernel", valid_utf8(kernel.name)}};
  });
  out["steps"] = array_of(select::by_job(decision), [](auto steps) {
    return steps.front().is_leg ? job_json(steps) : step_json(steps.front());
  });
  return dump_json(out, 1) + "\n";
}

uint32_t runners_of(const Json& tests) {
  return tests.value("checking_runners", tests.value("runners", evidence::Suite::kEveryRunner));
}

std::vector<const Json*> entries_of(const Json& decision) {
  if (decision.value("version", kVersion) != kVersion)
    throw Error("a newer whittle made the decision, so upgrade this one");
  std::vector<const Json*> entries;
  for (const Json& step : decision.at("steps")) {
    entries.push_back(&step);
    if (!step.contains("legs")) continue;
    for (const Json& leg : step.at("legs")) entries.push_back(&leg);
  }
  return entries;
}

std::string keys(const select::Decision& decision) {
  OrderedJson out = OrderedJson::array();
  for (const auto steps : select::by_job(decision)) {
    const select::StepDecision& step = steps.front();
    if (step.starts()) out.push_back(step.is_leg ? step.job : step.key);
  }
  return dump_json(out) + "\n";
}

}  // namespace whittle::report

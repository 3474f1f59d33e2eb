#include "report/summary.h"

#include <fmt/core.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "report/causes.h"

namespace whittle::report {
namespace {

using select::Decision;
using select::StepDecision;

std::string with_commas(uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

// Over the steps that have recorded tests; "" if none has.
std::string tests_of(const std::span<const StepDecision> steps) {
  size_t selected = 0;
  size_t total = 0;
  uint64_t spent = 0;
  uint64_t all = 0;
  for (const StepDecision& step : steps) {
    if (!step.tests) continue;
    total += step.tests->total();
    all += step.tests->milliseconds(true);
    if (!step.run) continue;
    selected += step.tests->total() - step.tests->left_out.count();
    spent += step.tests->milliseconds(false);
  }
  return total == 0 ? ""
                    : share_of_tests(selected, total, (spent + 999) / 1000, (all + 999) / 1000);
}

std::string headline(const Decision& decision) {
  size_t steps = 0;
  size_t jobs = 0;
  size_t all_jobs = 0;
  size_t baseline = 0;
  for (const StepDecision& step : decision.steps) {
    all_jobs += step.jobs;
    steps += step.run ? 1 : 0;
    jobs += step.starts() ? step.jobs_started() : 0;
    baseline += step.baseline ? 1 : 0;
  }
  const std::string tests = tests_of(decision.steps);
  return fmt::format("{} of {}, {} of {}{}; declared paths would run {}", steps,
                     counted(decision.steps.size(), "step"), jobs, counted(all_jobs, "job"),
                     tests.empty() ? "" : ", " + tests, baseline);
}

uint64_t milliseconds_left_out(const StepDecision& step) {
  return step.tests ? step.tests->milliseconds(true) - step.tests->milliseconds(false) : 0;
}

// "2 steps and 1,204 tests, which take about 31 minutes"; "" if all runs that otherwise would.
std::string what_is_spared(const Decision& decision) {
  size_t steps = 0;
  size_t tests = 0;
  uint64_t milliseconds = 0;
  for (const StepDecision& step : decision.steps) {
    if (!step.baseline) continue;
    steps += step.starts() ? 0 : 1;
    tests += step.starts() && step.tests ? step.tests->left_out.count() : 0;
    milliseconds += step.starts() ? milliseconds_left_out(step) : step.milliseconds;
  }
  Strings parts;
  if (steps > 0) parts.push_back(counted(steps, "step"));
  if (tests > 0) parts.push_back(with_commas(tests) + (tests == 1 ? " test" : " tests"));
  if (parts.empty()) return "";
  return join(parts, " and ") + " that this change cannot affect" +
         (milliseconds == 0 ? "" : ", saving " + about(milliseconds));
}

// One line for each target on which the recordings tell the difference in time.
Strings savings(const Decision& decision) {
  struct Tally {
    int64_t milliseconds = 0;
    size_t known = 0;
    size_t unknown = 0;
  };
  std::map<std::string, Tally> targets;
  for (const StepDecision& step : decision.steps) {
    const uint64_t left_out = step.run && step.baseline ? milliseconds_left_out(step) : 0;
    if (step.run == step.baseline && left_out == 0) continue;
    Tally& tally = targets[step.target];
    tally.milliseconds += left_out > 0
                              ? static_cast<int64_t>(left_out)
                              : static_cast<int64_t>(step.milliseconds) * (step.run ? -1 : 1);
    ++(step.milliseconds > 0 ? tally.known : tally.unknown);
  }
  Strings lines;
  for (const auto& [target, tally] : targets) {
    if (tally.known == 0) continue;
    lines.push_back(fmt::format(
        "{} {} of job time{} against declared paths{}", tally.milliseconds < 0 ? "costs" : "saves",
        about(static_cast<uint64_t>(std::abs(tally.milliseconds))),
        target.empty() ? "" : " on " + target,
        tally.unknown == 0 ? "" : ", not counting " + counted(tally.unknown, "unrecorded step")));
  }
  return lines;
}

// A large change may have a cause for each file.
Strings first_causes(const Decision& decision) {
  constexpr size_t kMostNamed = 5;
  const bool spares_tests = any(decision.steps, [](const StepDecision& step) {
    return step.tests && step.tests->left_out.any();
  });
  Strings lines;
  for (const select::Reason& cause : decision.causes) {
    std::string& line = lines.emplace_back(cause.detail);
    if (spares_tests && line.ends_with(select::kRunningEverything))
      line.replace(line.rfind(';'), line.npos, "; every step starts");
  }
  if (lines.size() <= kMostNamed + 1) return lines;
  lines[kMostNamed] =
      fmt::format("and {} more such causes, which --format json lists", lines.size() - kMostNamed);
  lines.resize(kMostNamed + 1);
  return lines;
}

Strings why(const Decision& decision) {
  Strings lines;
  if (decision.shadow)
    lines.emplace_back(
        "Shadow mode: declared paths decide this build, and this is what whittle would do");
  std::ranges::move(first_causes(decision), std::back_inserter(lines));
  if (decision.base.empty()) return lines;
  std::string scope = fmt::format("{} changed since {}", counted(decision.changes.size(), "file"),
                                  decision.base.substr(0, 12));
  if (decision.changes.size() == 1) scope = decision.changes.front().path + scope.substr(6);
  lines.push_back(scope + (decision.evidence.empty()
                               ? "; there is no evidence, so paths decide"
                               : "; the evidence is of " + decision.evidence.substr(0, 12)));
  for (const select::ChangedFile& file : decision.changes) {
    if (!file.widened.empty())
      lines.push_back(fmt::format("all of {} counts as changed: {}", file.path, file.widened));
  }
  return lines;
}

// What `whittle savings` says of the last weeks, for one build. None if no time is known.
Strings costs(const Decision& decision) {
  uint64_t run = 0;
  uint64_t full = 0;
  size_t passed = 0;
  for (const StepDecision& step : decision.steps) {
    run += step.milliseconds_run();
    full += step.is_filtered_out() ? 0 : step.milliseconds;
    passed += step.tests ? step.tests->passed.count() : 0;
  }
  if (full == 0) return {};
  Strings lines{fmt::format(
      "By recorded times, this is {} of a full build's {}{}", duration(run), duration(full),
      passed == 0 ? "" : "; " + counted(passed, "test") + " passed for an earlier push")};
  const auto causes = causes_of(decision);
  const auto costliest =
      std::ranges::max_element(causes, {}, [](auto& cause) { return cause.second.duration; });
  if (costliest != causes.end())
    lines.push_back(fmt::format("What costs most: {}. The remedy: {}", costliest->second.what(),
                                costliest->second.remedy()));
  lines.push_back(fmt::format(
      "In the last four weeks, main found {} that whittle had missed, and {} flaky",
      counted(decision.recent_misses, "failure"),
      decision.recently_flaky == 1 ? "1 that was"
                                   : fmt::format("{} that were", decision.recently_flaky)));
  return lines;
}

Summary::Row row_of(const StepDecision& step) {
  std::string note = describe(step.reasons.front());
  if (const size_t more = step.reasons.size() - 1 + step.more_reasons; more > 0)
    note += fmt::format(" (+{} more)", more);
  if (step.run && step.tests && !step.tests->all) note = tests_of({&step, 1}) + ": " + note;
  if (step.run && step.tests && step.tests->all && step.tests->total() > 0 &&
      *step.tests->all != step.reasons.front())
    note += "; all its tests, since " + describe(*step.tests->all);
  if (!step.run && step.starts_anyway) note += "; it still starts, with the job's other legs";
  return {step.jobs == 1 ? step.key : fmt::format("{} x{}", step.key, step.jobs_started()), note};
}

Summary summary_of(const Decision& decision, bool hypothetical) {
  Summary summary{headline(decision), why(decision), decision.warnings, {}};
  for (std::string& line : savings(decision)) summary.why.push_back(std::move(line));
  const auto add = [&](std::string title, std::vector<Summary::Row> rows, bool important) {
    if (!rows.empty()) summary.lists.push_back({std::move(title), std::move(rows), important});
  };
  const auto rows_where = [&](const std::function<bool(const StepDecision&)>& wanted) {
    std::vector<Summary::Row> rows;
    for (const StepDecision& step : decision.steps) {
      if (wanted(step)) rows.push_back(row_of(step));
    }
    return rows;
  };

  std::vector<Summary::Row> untested;
  untested.reserve(decision.untested.size());
  for (const auto& [path, name] : decision.untested)
    untested.push_back({name, "changed by " + path + ", but no recorded step runs it"});
  add("Untested kernels", std::move(untested), true);
  add("Not run, but worth running: their recordings touch the change",
      rows_where([](auto& s) { return s.worth_running; }), true);

  std::set<std::string> targets;
  for (const StepDecision& step : decision.steps) targets.insert(step.target);
  for (const std::string& target : targets) {
    const std::string on = target.empty() ? "" : " on " + target;
    const auto where = [&](bool run, bool baseline) {
      return rows_where(
          [&](auto& s) { return s.target == target && s.run == run && s.baseline == baseline; });
    };
    add((hypothetical ? "Would run" : "Runs") + on,
        rows_where([&](auto& s) { return s.target == target && s.run; }), false);
    add((hypothetical ? "Would skip" : "Skipped") + on + ", though declared paths run them",
        where(false, true), false);
    add((hypothetical ? "Would add" : "Added") + on + ", though declared paths skip them",
        where(true, false), false);
    add("Skipped either way" + on, where(false, false), false);
  }
  return summary;
}

}  // namespace

std::string duration(uint64_t milliseconds) {
  const uint64_t seconds = (milliseconds + 999) / 1000;
  return seconds >= 120 ? with_commas((seconds + 30) / 60) + " minutes"
                        : counted(seconds, "second");
}

std::string about(uint64_t milliseconds) { return "about " + duration(milliseconds); }

std::string share_of_tests(size_t selected, size_t total, uint64_t selected_seconds,
                           uint64_t seconds) {
  const uint64_t unit = seconds >= 120 ? 60 : 1;
  std::string tests = fmt::format("{} of {} {}", with_commas(selected), with_commas(total),
                                  total == 1 ? "test" : "tests");
  // Times that round to nothing say nothing.
  if (selected_seconds == 0 || seconds < 10) return tests;
  return fmt::format("{}, about {} of {}", tests, (selected_seconds + unit - 1) / unit,
                     counted((seconds + unit - 1) / unit, unit == 1 ? "second" : "minute"));
}

std::string describe(const select::Reason& reason) {
  return contains(reason.detail, reason.path) ? reason.detail : reason.path + ": " + reason.detail;
}

Summary summarise(const Decision& decision) { return summary_of(decision, true); }

Summary announce(const Decision& decision) {
  Summary summary = summary_of(decision, decision.shadow);
  const std::string spared = what_is_spared(decision);
  const Strings lines = costs(decision);
  summary.why.insert(summary.why.begin(), lines.begin(), lines.end());
  summary.why.insert(summary.why.begin(), summary.headline);
  summary.headline = spared.empty()    ? "whittle found nothing to skip for this change"
                     : decision.shadow ? "whittle would skip " + spared
                                       : "whittle skips " + spared;
  if (!decision.run_all)
    summary.why.emplace_back("To run everything, add the label ci-all and run the build again");
  return summary;
}

}  // namespace whittle::report

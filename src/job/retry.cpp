// A job that is started again has the decision of its first attempt. Nothing has changed since, so
// it needs no history and no evidence: what passed then is left out now.
#include "job/retry.h"

#include <fmt/core.h>

#include "base/console.h"
#include "base/files.h"
#include "collect/pushes.h"
#include "collect/test_attribution.h"
#include "job/share.h"
#include "recorder/format.h"
#include "report/json.h"

namespace whittle::job {
namespace {

// The attempt's passes, with what its runner needs to check them, as a decision's `tests` has that.
// Null if they cannot be left out.
Json passes_of(const collect::RecordingFile& file, const Strings& show_output) {
  collect::SuiteTally tally;
  tally.add(file);
  tally.follow_output(file, show_output);
  const collect::TestAttribution attribution(file, tally);
  tally.hand_on(attribution.handing_on());
  const std::optional<evidence::Suite> suite = tally.suite_and_ids().first;
  if (!suite || !suite->problem.empty()) return {};

  std::map<std::string, std::string> lists;
  const auto add = [&](const char* list, size_t test) {
    lists[list] += fmt::format("{:016x}", suite->tests[test].digest);
  };
  for (size_t test = 0; test < suite->tests.size(); ++test) {
    const evidence::Leaves leaves = suite->tests[test].leaves;
    if (!suite->tests[test].passed || tally.left_out().test(test)) continue;
    add("leave_out", test);
    if (leaves == evidence::Leaves::Nothing) continue;
    add("writers", test);
    add(leaves == evidence::Leaves::State ? "leave_state" : "leave_state_in_file", test);
  }
  size_t record = 0;
  bool is_sound = true;
  file.for_each([&](char kind, std::string_view first, std::string_view text) {
    if (kind == kRecordField) return;
    // The tests that a surprise made it run are not in the decision.
    is_sound = is_sound && kind != kRecordSurprise && kind != kRecordProblem;
    if (kind == kRecordExpected) lists["expected"] += first;
    if (kind == kRecordTrait && (text == kWordFilled || text == kWordImported)) {
      for (const size_t test : attribution.of(record).tests.members())
        add(text == kWordFilled ? "fillers" : "importers", test);
    }
    ++record;
  });
  Json passes = lists;
  passes["runners"] = suite->runners;
  return is_sound ? passes : Json();
}

}  // namespace

void leave_out_passed(const RunOptions& options, const std::string& key,
                      StepInstruction& instruction) {
  Json& tests = instruction.tests;
  if (options.plan.passed.empty() || !tests.is_object() || !tests.value("standalone", false))
    return;
  const Shard shard = Shard::of(options.shard);
  Warnings warnings;
  size_t count = 0;
  for (const std::string& path : collect::own_recordings(options.plan.passed, warnings)) {
    const collect::RecordingFile file(path);
    if (!file.damage.empty() || file.commit != instruction.head || file.step != key ||
        file.variant != variant_of(options, instruction) || file.system != WHITTLE_SYSTEM ||
        file.job != buildkite_variable("BUILDKITE_STEP_ID") ||
        std::pair<size_t, size_t>(file.shard, file.shards) != std::pair(shard.index, shard.count))
      continue;
    const Json passes = passes_of(file, instruction.show_output);
    if (passes.is_null()) continue;
    for (const char* list : {"leave_out", "leave_state", "leave_state_in_file", "writers",
                             "expected", "fillers", "importers"})
      tests[list] = tests.value(list, "") + passes.value(list, "");
    tests["checking_runners"] = std::min(report::runners_of(tests), report::runners_of(passes));
    count += passes.value("leave_out", "").size() / 16;
  }
  if (count > 0)
    log(fmt::format("{}: leaving out {} that passed in an earlier attempt", key,
                    counted(count, "test")));
}

}  // namespace whittle::job

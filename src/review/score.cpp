#include "review/score.h"

#include <fmt/core.h>

#include "base/console.h"
#include "base/files.h"
#include "base/unicode.h"
#include "collect/found.h"
#include "collect/suites.h"
#include "plan/stores.h"
#include "report/report.h"
#include "review/outcomes.h"
#include "select/tests.h"

namespace whittle::review {
namespace {

void add_failed_tests(const std::string& folder, Results& results) {
  std::map<std::string, collect::SuiteTally> tallies;
  Warnings ignored;  // a build that left nothing out has no recordings
  for (const std::string& path : collect::find_files({folder}, {}, ignored).recordings) {
    const collect::RecordingFile file(path);
    if (file.tests && file.damage.empty()) tallies[file.step].add(file);
  }
  for (const auto& [step, tally] : tallies) {
    const auto [suite, ids] = tally.suite_and_ids();
    auto& failed = results.failed_tests[step];
    for (size_t i = 0; suite && i < ids.size(); ++i) {
      const evidence::Test& test = suite->tests[i];
      if (test.failed) failed.emplace(fmt::format("{:016x}", test.digest), ids[i]);
      if (test.flaky && !test.failed) results.flaky.push_back(step + ": " + ids[i]);
    }
  }
}

// The base may have been recorded since the decision was made.
void add_failures_of_base(const std::string& store, const std::string& base, Results& results) {
  const git::Checkout checkout(".");
  Warnings ignored;
  const plan::Project project(checkout, {}, checkout.head(), ignored);
  const auto evidence = plan::read_evidence(store, project.config(), checkout, base);
  for (size_t i = 0; evidence && i < evidence->recordings.size(); ++i) {
    const evidence::Recording& recording = evidence->recordings[i];
    if (recording.flaw != evidence::UnusableReason::JobFailed || recording.made_at != base)
      continue;
    results.failed_on_base.insert(recording.step);
    const Bitmap who = evidence->facts.who(evidence::Fact::Trait, evidence::kFailedTest);
    const auto ids = evidence->ids_of_tests(i);
    for (const size_t test : select::tests_with(evidence->facts, i, who).members())
      results.failed_on_base.insert(fmt::format("{}: {}", recording.step, ids[test]));
  }
}

}  // namespace

int score(const ScoreOptions& options) {
  if (options.results.empty() && options.pairs.empty() && options.recordings.empty() &&
      options.format != "keys")
    log("warning: no results were given");
  Score score;
  std::string reading = "--result";
  try {
    Results results;
    for (const std::string& pair : options.pairs) {
      if (!contains(pair, "=")) throw Error("it takes KEY=OUTCOME");
      results.add(pair.substr(0, pair.rfind('=')), pair.substr(pair.rfind('=') + 1));
    }
    for (const std::string& file : options.results)
      results.add(parse_json(decode_text(read_input(reading = file))));
    add_failed_tests(reading = options.recordings, results);
    const Json decision = parse_json(decode_text(read_input(reading = options.decision_file)));
    score = score_decision(decision, results);
    if (!score.missed.empty() || !score.missed_tests.empty()) {
      try {
        add_failures_of_base(options.evidence, decision.value("base", ""), results);
        score = score_decision(decision, results);
      } catch (const Error& error) {
        if (!options.evidence.empty())
          log(std::string("warning: cannot tell what fails on the base: ") + error.what());
      }
    }
  } catch (const Error& error) {
    throw InputError(reading + ": " + error.what());
  } catch (const Json::exception&) {
    throw InputError(reading + " is not a decision that `generate --format json` wrote");
  }
  if (options.format == "keys") {
    for (const std::string& key : score.wanted) print(printable(key) + "\n");
  } else if (options.format == "json") {
    print(dump_json(to_json(score), 1) + "\n");
  } else {
    print(report::render(summarise(score), options.format, wants_colour()));
  }
  return score.missed.empty() && score.missed_tests.empty() ? 0 : 1;
}

}  // namespace whittle::review

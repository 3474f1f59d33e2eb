#include "review/score.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/unicode.h"
#include "collect/suites.h"
#include "recorder/format.h"
#include "report/report.h"
#include "review/outcomes.h"

namespace whittle::review {
namespace {

void add_failed_tests(const std::string& folder, Results& results) {
  std::error_code missing;  // a build that left nothing out has no recordings
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, missing)) {
    if (entry.path().extension() != WHITTLE_RECORDING_SUFFIX) continue;
    const collect::RecordingFile file(entry.path());
    if (!file.tests || !file.damage.empty()) continue;
    auto& failed = results.failed_tests[file.step];
    file.for_each([&](char kind, std::string_view fields, std::string_view id) {
      if (kind != kRecordTest) return;
      if (const collect::TestRun run(fields, id); run.outcome == collect::TestRun::Outcome::Failed)
        failed.emplace(fmt::format("{:016x}", run.digest), id);
    });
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
    score = score_decision(parse_json(decode_text(read_input(reading = options.decision_file))),
                           results);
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

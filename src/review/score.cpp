#include "review/score.h"

#include "base/console.h"
#include "base/files.h"
#include "base/unicode.h"
#include "report/report.h"
#include "review/outcomes.h"

namespace whittle::review {

int score(const ScoreOptions& options) {
  if (options.results.empty() && options.pairs.empty() && options.format != "keys")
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
    score = judge(parse_json(decode_text(read_input(reading = options.decision_file))), results);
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
  return score.missed.empty() ? 0 : 1;
}

}  // namespace whittle::review

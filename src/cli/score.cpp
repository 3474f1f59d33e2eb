#include "review/score.h"

#include "base/unicode.h"
#include "cli/commands.h"

namespace whittle::cli {

int score(const ScoreOptions& options) {
  if (options.results.empty() && options.pairs.empty() && options.format != "keys")
    log("warning: no results were given");
  review::Score score;
  std::string reading = "--result";
  try {
    review::Results results;
    for (const std::string& pair : options.pairs) {
      if (!contains(pair, "=")) throw Error("it takes KEY=OUTCOME");
      results.add(pair.substr(0, pair.rfind('=')), pair.substr(pair.rfind('=') + 1));
    }
    for (const std::string& file : options.results)
      results.add(parse_json(decode_text(read_input(reading = file))));
    score = review::score(parse_json(decode_text(read_input(reading = options.decision_file))),
                          results);
  } catch (const Error& error) {
    throw InputError(reading + ": " + error.what());
  } catch (const Json::exception&) {
    throw InputError(reading + " is not a decision that `generate --format json` wrote");
  }
  if (options.format == "keys") {
    for (const std::string& key : score.wanted) print(printable(key) + "\n");
  } else if (options.format == "json") {
    print(dump_json(review::to_json(score), 1) + "\n");
  } else {
    print_summary(review::summarise(score), options.format);
  }
  return score.missed.empty() ? 0 : 1;
}

}  // namespace whittle::cli

// Holds a decision against what the build then did.
#pragma once

#include <map>
#include <set>

#include "base/json.h"
#include "report/summary.h"

namespace whittle::review {

// The outcome of each step or job, by key. Of a step's several jobs, the worst counts.
class Results {
 public:
  enum class Outcome { NotRun, Passed, Unfinished, Failed };

  // These throw Error.
  void add(const std::string& key, const std::string& word);
  // Takes {key: outcome}, GitHub's `needs` or list of jobs, or a Buildkite build.
  void add(const Json& document);

  // Empty if nothing was said of it.
  std::optional<Outcome> of(const std::string& key) const;

  // For each step that was recorded, the ids of its failed tests by their digests.
  std::map<std::string, std::map<std::string, std::string>> failed_tests;
  // These have keys, or "key: id" for a test.
  Strings flaky;
  std::set<std::string> failed_on_base;

 private:
  std::map<std::string, Outcome> outcomes_;
};

struct Score {
  Strings missed;          // whittle would have skipped them, and they failed
  Strings unknown;         // it would have skipped them, and their outcome is not known
  Strings passed;          // it would have skipped them, and they passed
  Strings caught;          // it would have run them, and they failed
  Strings missed_tests;    // "key: id", of tests that it would have left out, and that failed
  Strings flaky;           // they failed, and then passed
  Strings failed_on_base;  // it would have skipped them, and they fail without the change too
  Strings wanted;          // the keys whose outcomes settle the first three
  std::map<std::string, std::string> reasons;
  int64_t seconds_saved = 0;
};

// `decision` is the output of `--format json`. Throws Json::exception if it is not.
Score score_decision(const Json& decision, const Results& results);

report::Summary summarise(const Score& score);
OrderedJson to_json(const Score& score);

}  // namespace whittle::review

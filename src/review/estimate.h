// What one command would have run over a range of commits, judged by a single recording of it.
#pragma once

#include <map>

#include "base/json.h"
#include "base/tree.h"
#include "report/causes.h"
#include "report/summary.h"
#include "review/commits.h"

namespace whittle::review {

struct Estimate {
  struct Commit : PastCommit {
    double tests = 0;  // these two are shares
    double duration = 0;
    double floor = 0;  // of the duration, for only the tests that ran an edited function
    bool new_dependencies = false;
    std::string reason{};                                   // the costliest
    std::vector<std::pair<double, std::string>> reasons{};  // each with its share of the duration
  };
  using Cause = report::Cause;  // its duration is a sum of shares of the whole

  // The shares of the time with evidence that is recorded only after so many commits.
  struct OldEvidence {
    size_t every;
    double strict;
    double lenient;
  };

  // Takes the commit's `id`, `subject` and `time`, and fills in the rest.
  void add(const PastCommit& past, const std::vector<Change>& changes,
           const select::StepDecision& step);
  // True if no further edit could add to what it runs.
  bool runs_everything(const select::StepDecision& step) const;
  // The mean shares.
  Commit mean(bool with_new_dependencies = true) const;
  std::string describe_fixed_cost() const;
  // Costliest first.
  std::vector<Cause> ranked() const;

  size_t tests = 0;  // that were recorded; 0 if the command counts as a whole
  uint64_t milliseconds = 0;
  uint64_t test_milliseconds = 0;  // their sum, which is larger if they ran side by side
  std::vector<Commit> commits{};   // oldest first
  std::vector<Commit>
      left_out{};  // further commits, some of whose edits the recording cannot judge
  std::map<std::string, Cause> causes{};
  std::optional<OldEvidence> old{};
  Strings notes{};
};

// A test that took no measurable time still takes some.
double weight_of(const evidence::Test& test);
double weight_of(const std::vector<evidence::Test>& tests);

std::string percent(double share);
report::Summary summarise(const Estimate& estimate);
OrderedJson to_json(const Estimate& estimate);
std::string to_html(const Estimate& estimate);

}  // namespace whittle::review

// What one command would have run over a range of commits, judged by a single recording of it.
#pragma once

#include <map>

#include "base/json.h"
#include "base/tree.h"
#include "report/summary.h"
#include "review/commits.h"

namespace whittle::review {

struct Estimate {
  struct Commit : PastCommit {
    double tests = 0;  // these two are shares
    double duration = 0;
    bool new_dependencies = false;
    std::string reason{};  // the costliest
  };
  struct Cause {
    std::string code;
    double duration = 0;  // the sum of its commits' shares
    size_t commits = 0;
    std::map<std::string, double> paths{};

    std::string what() const;
    std::string_view remedy() const;
  };

  // Takes the commit's `id`, `subject` and `time`, and fills in the rest.
  void add(const PastCommit& past, const std::vector<Change>& changes,
           const select::StepDecision& step);
  // True if no further edit could add to what it runs.
  bool runs_everything(const select::StepDecision& step) const;
  // The mean shares.
  Commit mean(bool with_new_dependencies = true) const;
  // Costliest first.
  std::vector<Cause> ranked() const;

  size_t tests = 0;  // that were recorded; 0 if the command counts as a whole
  uint64_t milliseconds = 0;
  std::vector<Commit> commits;  // oldest first
  size_t left_out = 0;          // further commits, whose edits the recording cannot judge
  std::map<std::string, Cause> causes;
  Strings notes;
};

std::string percent(double share);
report::Summary summarise(const Estimate& estimate);
OrderedJson to_json(const Estimate& estimate);
std::string to_html(const Estimate& estimate);

}  // namespace whittle::review

// What whittle would have decided over a range of commits.
#pragma once

#include <map>

#include "base/json.h"
#include "report/summary.h"
#include "review/commits.h"

namespace whittle::review {

struct History {
  struct Commit : PastCommit {
    size_t jobs = 0;
    size_t baseline = 0;
    size_t all = 0;  // that could run
    bool full = false;
  };
  struct Cost {
    std::string name;
    size_t commits = 0;
    double jobs = 0;
  };

  // Takes the commit's `id`, `subject` and `time`, and fills in the rest.
  void add(const PastCommit& past, const select::Decision& decision);
  Commit total() const;
  size_t full_runs() const;
  // Costliest first, and at most `most`.
  static std::vector<Cost> ranked(const std::map<std::string, Cost>& costs, size_t most);

  std::vector<Commit> commits;         // oldest first
  std::map<std::string, Cost> causes;  // of full runs
  std::map<std::string, Cost> files;   // each step's jobs are shared among the files in its reasons
  std::map<std::string, Cost> widenings;  // by code: the jobs that ran for nothing but widenings
  Strings notes;
};

std::string headline(const History& history);
report::Summary summarise(const History& history);
OrderedJson to_json(const History& history);
// One page that needs no other file and no script.
std::string to_html(const History& history);

}  // namespace whittle::review

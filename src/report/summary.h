#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "select/decision.h"

namespace whittle::report {

// A report's content, as raw text. Each format lays it out and escapes it.
struct Summary {
  struct Row {
    std::string name;
    std::string note;
  };
  struct List {
    std::string title;
    std::vector<Row> rows;
    bool important = false;  // not to be folded away
  };

  std::string headline;
  Strings why;
  Strings warnings;
  std::vector<List> lists;
};

// What would run, for whoever sets whittle up.
Summary summarise(const select::Decision& decision);

// What this build does, for a contributor who may never have heard of whittle.
Summary announce(const select::Decision& decision);

// "31 minutes", or "3 seconds"; and the same after "about".
std::string duration(uint64_t milliseconds);
std::string about(uint64_t milliseconds);

// "212 of 9,340 tests, about 4 of 88 minutes".
std::string share_of_tests(size_t selected, size_t total, uint64_t selected_seconds,
                           uint64_t seconds);

// "path: detail", unless the detail names the path.
std::string describe(const select::Reason& reason);

}  // namespace whittle::report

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

Summary summarise(const select::Decision& decision);

// "path: detail", unless the detail names the path.
std::string describe(const select::Reason& reason);

}  // namespace whittle::report

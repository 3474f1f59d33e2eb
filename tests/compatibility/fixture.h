#pragma once

#include "support/sandbox.h"

namespace whittle::test {

// The repository of one format version's fixtures, whose files are in `folder`.
struct Fixture : Sandbox {
  explicit Fixture(const std::string& version)
      : Sandbox({}), folder(WHITTLE_SOURCE "/tests/compatibility/" + version) {
    base = must("git fast-import --quiet --force < '" + folder +
                "/project.fast-import'; git reset -q --hard; git rev-parse HEAD");
  }

  // Those of these tests that the change from `base` runs, by the last words of their names.
  std::string running_among(const std::string& names, const std::string& flags = "") const {
    return must(
        "whittle explain --evidence ../evidence --base " + base + " " + flags + " " + names +
        R"( > ../said; sed -nE 's/^(.*[ _])?([a-z]+) +(runs in|is in no).*/\2/p' ../said | xargs)");
  }
  // The same for all of test_shop.py, in the folder 3.
  std::string running_tests(const std::string& flags = "") const {
    return running_among(R"($(sed -n 's/^def \(test_[a-z]*\).*/test_shop.py::\1/p' test_shop.py))",
                         flags);
  }

  std::string folder;
};

}  // namespace whittle::test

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

  std::string folder;
};

}  // namespace whittle::test

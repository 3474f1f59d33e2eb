#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "build/buildmap/make_rules.h"

// Ninja's files, read without Ninja where that can be done. Paths are as written. Failures throw
// Error.
namespace whittle::buildmap {

struct DepsLog {
  struct Record {
    int64_t modified_at = 0;  // of the output, when the record was written
    std::vector<uint32_t> inputs;
  };
  Strings paths;
  std::map<uint32_t, Record> records;  // by output; both are indexes into `paths`
};

DepsLog parse_ninja_deps(std::string_view bytes);

// The edges of `folder`/build.ninja and what it includes, less their order-only inputs.
std::vector<MakeRule> read_ninja_edges(const std::string& folder);

// A product whose command is not the one that made it, or "". Only Ninja can tell, so this asks it,
// if it is there. Writes nothing in `folder`.
std::string made_by_another_command(const std::string& folder);

}  // namespace whittle::buildmap

#pragma once

#include "base/text.h"

namespace whittle::build {

struct MapOptions {
  std::string repo = ".";
  std::string config{};
  Strings build_folders;
  std::string reuse{};
  std::string out;
  std::string target;
  std::string commit;
  bool strict = false;
};

// Writes the map of a build. Returns the exit status. Throws InputError.
int map_build(const MapOptions& options);

}  // namespace whittle::build

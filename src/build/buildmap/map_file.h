#pragma once

#include <string>

#include "build/buildmap/map.h"

namespace whittle::buildmap {

struct MapFile {
  std::string bytes;   // gzip JSON that vLLM's selector reads too
  std::string reason;  // why it is incomplete; "" if it is not
};

MapFile encode(const Map& map, const std::string& commit, const std::string& target);

// A cached map, stamped with `commit` if every source that it lists is unchanged in `sources` and
// no new file may join them, and otherwise incomplete. Never throws.
MapFile restamp(const std::string& cached_bytes, const SourceTree& sources,
                const std::string& commit, const std::string& target);

}  // namespace whittle::buildmap

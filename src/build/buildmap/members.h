// What decides which members of static archives a binary holds, and which of them that matters for.
#pragma once

#include "build/buildmap/elf.h"
#include "build/buildmap/map.h"

namespace whittle::buildmap {

// Notes that a binary may take these objects from archives.
void add_members(const std::string& name, const ElfFile& binary, const std::vector<size_t>& members,
                 Map& map);

// Fills in the rest of each object's `needs` and `member`, once their order is final.
void relate_members(Map& map);

}  // namespace whittle::buildmap

// The files that a build's jobs left for whittle.
#pragma once

#include "base/error.h"
#include "evidence/evidence.h"

namespace whittle::collect {

struct Found {
  Strings recordings;
  Strings maps;
};

// At any depth. `maps` are taken for maps, whatever their names.
Found find_files(const Strings& folders, const Strings& maps, Warnings& warnings);

// A map of another commit than the draft's gets a problem.
void add_maps(const Strings& files, evidence::EvidenceBuilder& draft, Warnings& warnings);

}  // namespace whittle::collect

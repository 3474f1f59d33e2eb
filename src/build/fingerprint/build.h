#pragma once

#include "build/buildmap/provenance.h"
#include "evidence/fingerprints.h"

namespace whittle::fingerprint {

struct Build {
  evidence::Fingerprints fingerprints;
  std::map<std::string, Strings> identities;  // of each binary, by its path in its folder
};

// Of all that is in the build folders, and of the files among the sources that the commit lacks.
// Throws Error.
Build read_build(const buildmap::SourceTree& sources, const Strings& build_folders,
                 const std::string& commit);

}  // namespace whittle::fingerprint

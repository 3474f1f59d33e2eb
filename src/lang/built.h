// What differs between two builds, in whatever language they were written.
#pragma once

#include "evidence/fingerprints.h"
#include "lang/touch.h"

namespace whittle::lang {

// `facts` are of recordings that used the build `before`.
std::vector<Touch> touches_between(const evidence::Fingerprints& before,
                                   const evidence::Fingerprints& after,
                                   const evidence::StoredFacts& facts);

}  // namespace whittle::lang

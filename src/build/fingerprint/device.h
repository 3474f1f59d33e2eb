// The fingerprints of the kernels in one image for a GPU. Each covers the kernel's own code and
// settings, and all the data and other functions of the image. Every function throws Error.
//
// An image holds the kernels `add` and `mul`, and a table of constants. An edit of `add` changes
// its fingerprint alone. An edit of the table changes both, since who uses it is not worked out.
#pragma once

#include "build/buildmap/device_code.h"
#include "build/fingerprint/hash.h"
#include "evidence/fingerprints.h"

namespace whittle::fingerprint {

evidence::Fingerprints::Table kernels_in(const buildmap::DeviceImage& image,
                                         const Normalizer& normalizer);

}  // namespace whittle::fingerprint

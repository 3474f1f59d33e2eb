// What the scripts that a RUN calls may use. After `COPY . .` every file is in the image, but only
// those that something names shape it: `RUN ci/setup.sh` names ci/setup.sh, that may source
// ci/lib.sh, and that may install from pins.txt.
#pragma once

#include <set>

#include "base/tree.h"
#include "build/docker/stages.h"

namespace whittle::docker {

struct Scripted {
  std::vector<Source> sources;   // each has the line of the instruction that led to it
  std::set<std::string> sought;  // the paths that were read, or would be if they existed
};

// Follows the scripts among `sources`, and those that they name in turn. The image's `payload` is
// not followed.
Scripted follow_scripts(const std::vector<Source>& sources, const config::ImageSpec& image,
                        const Tree& tree);

}  // namespace whittle::docker

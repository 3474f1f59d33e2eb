// What `init` says first: for each job and leg, whether whittle can skip it, can leave its tests
// out, or neither, and the change that would mend that. It goes by the workflows alone, so a
// recording may still find more in the way, which `whittle check` then shows.
#pragma once

#include "ci/platform.h"

namespace whittle::ci::github {

// `pipeline` has the edits. `tests` is the config's setting.
std::string prospects(const pipeline::Pipeline& pipeline, const Adoption::LeftAlone& left_alone,
                      bool tests, const Tree& tree);

}  // namespace whittle::ci::github

#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "evidence/evidence.h"

namespace whittle::evidence {

// Evidence from vLLM's kernel maps and kernel tables (versions 2 and 3). Throws Error.
EvidenceBuilder import_vllm(const Strings& map_files, const Strings& table_files,
                            Warnings& warnings);

// Adds what `older` holds for the back ends that `draft` does not cover: vLLM publishes each
// back end on its own.
void keep_other_backends(EvidenceBuilder& draft, const Evidence& older);

}  // namespace whittle::evidence

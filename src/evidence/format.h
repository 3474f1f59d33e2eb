#pragma once

#include <memory>
#include <string>

#include "evidence/evidence.h"

// A generation's bytes. docs/dev/formats.md describes them.
namespace whittle::evidence {

std::string encode(const EvidenceBuilder& draft);
// The container alone: each section's name and plain bytes.
using Sections = std::vector<std::pair<std::string, std::string>>;
std::string pack(const Sections& sections);

// Checks every checksum at once, but unpacks facts only when they are asked for. Throws Error.
Evidence decode(std::string bytes);
Evidence decode(const std::shared_ptr<const std::string>& file);

}  // namespace whittle::evidence

#pragma once

#include <string>

#include "evidence/evidence.h"

// A generation's bytes. docs/evidence.md describes them.
namespace whittle::evidence {

constexpr uint32_t kFormatVersion = 1;

std::string encode(const Draft& draft);

// Checks every checksum at once, but unpacks facts only when they are asked for. Throws Error.
Evidence decode(std::string bytes);

}  // namespace whittle::evidence

#pragma once

#include <vector>

#include "source/outline.h"

namespace whittle::source {

struct Edit {
  enum class Kind { Body, Docstring, Signature, Removed, Added };

  Kind kind;
  const Entity* entity;
  const Entity* was = nullptr;  // of a Python function with a new signature
};

// What differs between two versions of a file. A new signature, or a move, is a removal and an
// addition. Comparing declarations rather than lines also catches an edit that changes the meaning
// of other lines, as opening a comment does.
std::vector<Edit> edits_between(const Outline& before, const Outline& after);

}  // namespace whittle::source

// A function's bytes change when anything that it refers to moves, and one edit moves most of a
// binary. So its instructions are hashed apart from the addresses in them.
//
// `call 0x1240` is hashed with zeros for its offset, and leaves a Reference that Goes to 0x1240.
// data.h then says what lies there. A jump within the function is hashed as it is.
#pragma once

#include "build/fingerprint/linked_binary.h"

namespace whittle::fingerprint {

struct Reference {
  enum class Kind : uint8_t { Goes, Accesses, Takes };

  Kind kind;
  uint8_t width;
  uint64_t target;
};

struct Code {
  bool understood = true;
  bool goes_indirectly = false;
  uint64_t hash = 0;
  std::vector<Reference> references;  // that lead out of it, in order
  // A line number for an assertion changes with every edit above it, and matters only if that
  // fails. So such a constant is left out, and counts for the function that is given it.
  std::vector<std::pair<std::string_view, uint64_t>> handed_over;
};

Code read_code(const LinkedBinary& image, const LinkedBinary::Piece& piece);

// True for a function that only reports a failed check, and never returns. Its third argument is
// the line.
bool only_aborts(std::string_view symbol);

}  // namespace whittle::fingerprint

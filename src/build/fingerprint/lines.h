// Finds the line numbers that Catch2's checks and sections are given. Each moves with every edit
// above it, and matters only in the report of a failure.
//
// Unoptimised code passes one to the constructor of Catch::SourceLineInfo. Optimised code builds
// that pair in its frame, just before the call that takes it:
//
//   lea "t.cpp", %r15
//   mov %r15, 64(%rsp)
//   movq $12, 72(%rsp)
//   call Catch::AssertionHandler::AssertionHandler
#pragma once

#include "build/fingerprint/linked_binary.h"

namespace whittle::fingerprint {

// `bytes` are the piece's. Each line in them becomes its rank among the piece's lines, since Catch2
// takes two sections of one name and one line for the same.
void rank_catch2_lines(const LinkedBinary& image, const LinkedBinary::Piece& piece,
                       std::string& bytes);

}  // namespace whittle::fingerprint

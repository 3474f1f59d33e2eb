#include "build/fingerprint/code.h"

#include "build/fingerprint/hash.h"
#include "build/fingerprint/lines.h"
#include "build/fingerprint/x86.h"

namespace whittle::fingerprint {
namespace {

// A wrong guess either way costs only savings: whoever loads a constant is sure to enter the
// function that is called next, and the constant then counts for that one.
bool reports_failure(std::string_view symbol) {
  // GoogleTest makes one for a check that passes too.
  if (contains(symbol, "15AssertionResult") && !contains(symbol, "Fail")) return false;
  // Catch2 calls its handler for every check.
  if (contains(symbol, "5Catch")) return false;
  for (const std::string_view part :
       {"abort", "Abort", "assert", "Assert", "_fail", "Fail", "_error"}) {
    if (contains(symbol, part)) return true;
  }
  return false;
}

// GoogleMock's EXPECT_CALL and ON_CALL, and SCOPED_TRACE. The line is their third argument too.
bool keeps_line_for_failure(std::string_view symbol) {
  return symbol.starts_with("_ZN7testing") &&
         (contains(symbol, "18InternalExpectedAtEPKci") ||
          contains(symbol, "17AddNewExpectationEPKci") ||
          contains(symbol, "26InternalDefaultActionSetAtEPKci") ||
          contains(symbol, "16AddNewOnCallSpecEPKci") ||
          symbol.starts_with("_ZN7testing11ScopedTraceC") ||
          symbol.starts_with("_ZN7testing11ScopedTrace9PushTraceEPKci"));
}

constexpr std::string_view kGoogleTestFails =
    "_ZN7testing8internal12AssertHelperC1ENS_14TestPartResult4TypeEPKciS5_";

// The function that is sure to be called next after `address`, if it reports a failure; else "".
std::string_view failure_ahead(const LinkedBinary& image, uint64_t address) {
  constexpr int kFarthest = 12;
  for (int i = 0; i < kFarthest; ++i) {
    const auto instruction = decode(image.bytes_from(address));
    if (!instruction || instruction->kind == Instruction::Kind::Branch) break;
    address += instruction->size;
    if (instruction->calls && instruction->field_size != 0) {
      const std::string_view callee = image.callee_at(address + instruction->offset);
      return reports_failure(callee) || keeps_line_for_failure(callee) ? callee : "";
    }
    if (instruction->leaves) break;
    if (instruction->kind == Instruction::Kind::Jump) address += instruction->offset;
  }
  return "";
}

}  // namespace

bool only_aborts(std::string_view symbol) {
  return symbol == "__assert_fail" ||
         symbol.starts_with("_ZN3c106detail14torchCheckFailEPKcS2_j") ||
         symbol.starts_with("_ZN3c106detail23torchInternalAssertFailEPKcS2_j");
}

Code read_code(const LinkedBinary& image, const LinkedBinary::Piece& piece) {
  using Kind = Instruction::Kind;
  std::string bytes(image.bytes_from(piece.start).substr(0, piece.end - piece.start));
  Code code;
  for (size_t at = 0; at < bytes.size();) {
    const auto instruction = decode(std::string_view(bytes).substr(at));
    if (!instruction) {
      code.understood = false;
      break;
    }
    const size_t field = at + instruction->field;
    const uint64_t next = piece.start + (at += instruction->size);
    const uint64_t target = next + instruction->offset;
    const bool returns = instruction->size <= 2 && bytes[at - 1] == '\xc3';
    code.goes_indirectly = code.goes_indirectly || (instruction->leaves && !returns);
    if (instruction->kind == Kind::Constant) {
      const std::string_view callee = failure_ahead(image, next);
      // No recording sees those entered, so only their line is left out. It goes in edx.
      constexpr char kLoadsEdx = '\xba';
      const bool line = instruction->field == 1 && bytes[field - 1] == kLoadsEdx;
      const bool kept = keeps_line_for_failure(callee);
      if (callee.empty() || ((kept || only_aborts(callee)) && !line)) continue;
      code.handed_over.emplace_back(kept ? kGoogleTestFails : callee,
                                    combine(field, static_cast<uint32_t>(instruction->offset)));
    } else if (instruction->kind == Kind::Plain || (target >= piece.start && target < piece.end)) {
      continue;
    } else {
      code.references.push_back({instruction->kind == Kind::Access    ? Reference::Kind::Accesses
                                 : instruction->kind == Kind::Address ? Reference::Kind::Takes
                                                                      : Reference::Kind::Goes,
                                 instruction->width, target});
    }
    bytes.replace(field, instruction->field_size, instruction->field_size, '\0');
  }
  if (image.uses_catch2 && any(code.references, [&](const Reference& reference) {
        return image.callee_at(reference.target).starts_with("_ZN5Catch");
      }))
    rank_catch2_lines(image, piece, bytes);
  code.hash = hash_of(bytes);
  return code;
}

}  // namespace whittle::fingerprint

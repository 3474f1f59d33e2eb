#include "build/fingerprint/lines.h"

#include <bitset>
#include <cstring>
#include <set>

#include "base/bytes.h"
#include "build/fingerprint/x86.h"

namespace whittle::fingerprint {
namespace {

// An instruction of 64 bits with one opcode and two operands, in its plain forms.
struct Move {
  uint8_t opcode = 0;
  size_t reg = 0;
  size_t base = 0;  // of the other operand, or its own register
  bool in_memory = false;
  std::optional<int64_t> slot{};  // its offset, if that is from %rsp or %rbp
};

std::optional<Move> move_in(std::string_view code) {
  constexpr size_t kRsp = 4;
  constexpr size_t kRbp = 5;
  const auto byte = [&](size_t at) { return size_t{static_cast<uint8_t>(code[at])}; };
  if (code.size() < 3 || (byte(0) & 0xF8U) != 0x48) return std::nullopt;
  const size_t mode = byte(2) >> 6U;
  Move move{static_cast<uint8_t>(byte(1)), (byte(2) >> 3U & 7U) | (byte(0) & 4U) << 1U,
            (byte(2) & 7U) | (byte(0) & 1U) << 3U, mode != 3};
  const size_t start = move.base == kRsp ? 4 : 3;
  const size_t size = mode == 2 ? 4 : mode;
  if (move.in_memory && start + size <= code.size() &&
      ((move.base == kRsp && byte(3) == 0x24) || (move.base == kRbp && mode != 0))) {
    const uint64_t offset = ByteReader(code.substr(start)).fixed(size);
    move.slot = size == 1 ? static_cast<int8_t>(offset) : static_cast<int32_t>(offset);
  }
  return move;
}

bool takes_line_in_frame(std::string_view callee) {
  return callee.starts_with("_ZN5Catch16AssertionHandlerC") ||
         callee.starts_with("_ZN5Catch7SectionC") ||
         callee.starts_with("_ZN5Catch11SectionInfoC") ||
         callee.starts_with("_ZN5Catch14MessageBuilderC");
}

class LineFinder {
 public:
  explicit LineFinder(const LinkedBinary& image) : image_(image) {}

  std::vector<size_t> lines;  // the places of their four bytes

  // `end` is its place in the piece, and `target` the address that it holds.
  void add(std::string_view code, const Instruction& instruction, size_t end, uint64_t target) {
    constexpr char kLoadsEdx = '\xba';
    if (code.size() == 5 && code[0] == kLoadsEdx) edx_ = end - 4;
    if (const auto move = move_in(code)) add_move(*move, end, instruction, target);
    if (instruction.calls) add_call(instruction.field_size != 0 ? image_.callee_at(target) : "");
    if (instruction.calls || instruction.leaves || instruction.kind == Instruction::Kind::Jump ||
        instruction.kind == Instruction::Kind::Branch) {
      edx_.reset();
      files_.clear();
      numbers_.clear();
    }
  }

 private:
  using Slot = std::pair<size_t, int64_t>;

  void add_move(const Move& move, size_t end, const Instruction& instruction, uint64_t target) {
    enum : uint8_t { kStores = 0x89, kLoads = 0x8B, kTakesAddress = 0x8D, kStoresNumber = 0xC7 };
    if (move.opcode == kTakesAddress || move.opcode == kLoads)
      holds_file_[move.reg] = instruction.kind == Instruction::Kind::Address &&
                              image_.is_source_file(image_.text_at(target));
    if (move.opcode == kStores && !move.in_memory) holds_file_[move.base] = holds_file_[move.reg];
    if (move.opcode == kStores && move.slot && holds_file_[move.reg])
      files_.emplace(move.base, *move.slot);
    if (move.opcode == kStoresNumber && move.slot) numbers_[{move.base, *move.slot - 8}] = end - 4;
  }

  void add_call(std::string_view callee) {
    constexpr unsigned kKeptByCallee = 0xF028;  // %rbx, %rbp, and %r12 to %r15
    holds_file_ &= kKeptByCallee;
    if (edx_ && callee.starts_with("_ZN5Catch14SourceLineInfoC")) lines.push_back(*edx_);
    std::erase_if(numbers_, [&](auto& number) { return !files_.contains(number.first); });
    // A second pair would be the test's own.
    if (numbers_.size() == 1 && takes_line_in_frame(callee))
      lines.push_back(numbers_.begin()->second);
  }

  const LinkedBinary& image_;
  std::bitset<16> holds_file_;  // for each register
  // These three are of the instructions since the last call or jump.
  std::optional<size_t> edx_;
  std::set<Slot> files_;
  std::map<Slot, size_t> numbers_;  // by the slot before
};

}  // namespace

void rank_catch2_lines(const LinkedBinary& image, const LinkedBinary::Piece& piece,
                       std::string& bytes) {
  const std::string_view code = image.bytes_from(piece.start).substr(0, bytes.size());
  LineFinder finder(image);
  for (size_t at = 0; at < code.size();) {
    const auto instruction = decode(code.substr(at));
    if (!instruction) return;
    const size_t end = at + instruction->size;
    finder.add(code.substr(at, instruction->size), *instruction, end,
               piece.start + end + instruction->offset);
    at = end;
  }
  std::map<std::string_view, uint32_t> ranks;
  for (const size_t place : finder.lines) {
    const uint32_t rank = ranks.try_emplace(code.substr(place, 4), ranks.size()).first->second;
    std::memcpy(bytes.data() + place, &rank, sizeof rank);
  }
}

}  // namespace whittle::fingerprint

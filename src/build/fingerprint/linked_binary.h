// A linked binary as it lies in memory: which address is whose.
//
// Code rarely holds the address of what it calls in a library. `call 0x1030` leads to a stub, which
// jumps through the slot at 0x4018, which a relocation fills with `puts`. callee_at(0x1030) is
// "puts".
#pragma once

#include <deque>
#include <map>
#include <unordered_set>

#include "build/buildmap/elf.h"

namespace whittle::fingerprint {

using buildmap::ElfFile;

// The section holds GPU code, whose kernels have fingerprints of their own.
bool holds_kernels(std::string_view section);

class LinkedBinary {
 public:
  // A function, a named object, or code that has no symbol.
  struct Piece {
    uint64_t start = 0;
    uint64_t end = 0;
    std::vector<std::string_view> names{};  // sorted
  };

  // Throws Error.
  explicit LinkedBinary(const ElfFile& elf);

  std::vector<ElfFile::Section> sections;  // those that are loaded, by address
  std::vector<ElfFile::Symbol> symbols;
  std::vector<Piece> code;  // these two are sorted, and their pieces do not overlap
  std::vector<Piece> objects;
  std::map<uint64_t, ElfFile::Relocation> pointers;  // by place; `value` is where one leads
  bool uses_catch2 = false;
  std::deque<std::string> made_names;  // of pieces that were renamed

  // Each is null or empty if there is none.
  const ElfFile::Section* section_at(uint64_t address) const;
  const ElfFile::Section* section_named(std::string_view name) const;
  std::string_view bytes_from(uint64_t address) const;
  static const Piece* piece_at(const std::vector<Piece>& pieces, uint64_t address);
  // The slot that a stub of the procedure linkage table jumps through.
  std::optional<uint64_t> slot_of_stub(uint64_t address) const;
  // The symbol that a call to `address`, or through the slot there, reaches.
  std::string_view callee_at(uint64_t address) const;
  // Up to the next NUL, if the address is that of constant data with no symbol.
  std::string_view text_at(uint64_t address) const;
  // True for the path of one of the files that it was compiled from.
  bool is_source_file(std::string_view text) const;

 private:
  void add_packed_pointers(std::string_view table);
  void add_pieces();
  void add_unnamed_code();

  std::unordered_set<std::string_view> source_files_;  // their names
};

}  // namespace whittle::fingerprint

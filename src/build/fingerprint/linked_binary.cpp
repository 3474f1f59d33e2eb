#include "build/fingerprint/linked_binary.h"

#include <elf.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/path.h"
#include "build/fingerprint/x86.h"

namespace whittle::fingerprint {
namespace {

constexpr uint32_t kPackedRelocations = 19;  // SHT_RELR

bool is_stubs(const ElfFile::Section& section) {
  return section.name.starts_with(".plt") || section.name == ".iplt";
}

// Aliases become one piece, and so do symbols that overlap.
std::vector<LinkedBinary::Piece> merged(std::vector<LinkedBinary::Piece> pieces) {
  std::sort(pieces.begin(), pieces.end(), [](auto& a, auto& b) { return a.start < b.start; });
  std::vector<LinkedBinary::Piece> out;
  for (LinkedBinary::Piece& piece : pieces) {
    if (out.empty() || (piece.start >= out.back().end && piece.start != out.back().start)) {
      out.push_back(std::move(piece));
      continue;
    }
    out.back().end = std::max(out.back().end, piece.end);
    out.back().names.push_back(piece.names.front());
  }
  for (LinkedBinary::Piece& piece : out) std::sort(piece.names.begin(), piece.names.end());
  return out;
}

// How much of `bytes` is what assemblers and linkers put between functions.
size_t padding_in(std::string_view bytes) {
  size_t at = 0;
  while (at < bytes.size()) {
    const std::string_view rest =
        bytes.substr(std::min(bytes.find_first_not_of("\x66\x2e", at), bytes.size()));
    const bool pads =
        rest.starts_with("\x0f\x1f") || rest.starts_with('\x90') || rest.starts_with('\xcc');
    const auto instruction = decode(bytes.substr(at));
    if (bytes[at] != '\0' && !(pads && instruction)) break;
    at += bytes[at] == '\0' || !instruction ? 1 : instruction->size;
  }
  return at;
}

}  // namespace

bool holds_kernels(std::string_view section) {
  return section == ".nv_fatbin" || section == ".hip_fatbin";
}

LinkedBinary::LinkedBinary(const ElfFile& elf) : sections(elf.sections()), symbols(elf.symbols()) {
  for (ElfFile::Relocation& relocation : elf.relocations()) {
    if ((sections.at(relocation.section).flags & SHF_ALLOC) == 0) continue;
    const bool relative =
        relocation.type == R_X86_64_RELATIVE || relocation.type == R_X86_64_IRELATIVE;
    const bool address = relocation.type == R_X86_64_64 || relocation.type == R_X86_64_GLOB_DAT ||
                         relocation.type == R_X86_64_JUMP_SLOT;
    if (relative || (address && relocation.value)) {
      relocation.value = relocation.value.value_or(0) + std::exchange(relocation.addend, 0);
    } else {
      relocation.value.reset();
    }
    pointers.emplace(relocation.place, relocation);
  }
  // Thread-local zeros take up no addresses.
  std::erase_if(sections, [](auto& section) {
    return (section.flags & SHF_ALLOC) == 0 || section.size == 0 ||
           ((section.flags & SHF_TLS) != 0 && section.type == SHT_NOBITS);
  });
  std::sort(sections.begin(), sections.end(),
            [](auto& a, auto& b) { return a.address < b.address; });
  uint64_t end = 0;
  for (const ElfFile::Section& section : sections) {
    if (section.address < end || __builtin_add_overflow(section.address, section.size, &end))
      throw Error("its sections overlap");
  }
  for (const ElfFile::Section& section : sections) {
    if (section.type == kPackedRelocations) add_packed_pointers(section.bytes);
  }
  add_pieces();
}

void LinkedBinary::add_packed_pointers(std::string_view table) {
  uint64_t next = 0;
  for (ByteReader in(table); !in.done();) {
    const uint64_t entry = in.fixed(8);
    const bool is_address = entry % 2 == 0;
    if (is_address) next = entry;
    for (unsigned bit = 1; bit < (is_address ? 2 : 64); ++bit, next += 8) {
      if (is_address || (entry >> bit & 1U) != 0)
        pointers[next] = {0, next, R_X86_64_RELATIVE, "", ByteReader(bytes_from(next)).fixed(8), 0};
    }
  }
}

void LinkedBinary::add_pieces() {
  for (const ElfFile::Symbol& symbol : symbols) {
    uses_catch2 = uses_catch2 || symbol.name.starts_with("_ZN5Catch");
    if (symbol.type == STT_FILE) source_files_.insert(name_of(symbol.name));
    const ElfFile::Section* section =
        symbol.defined && !symbol.dynamic ? section_at(symbol.value) : nullptr;
    if (section == nullptr || is_stubs(*section) || symbol.name.empty()) continue;
    const Piece piece{
        symbol.value,
        symbol.value + std::min(symbol.size, section->address + section->size - symbol.value),
        {symbol.name}};
    if ((section->flags & SHF_EXECINSTR) == 0) {
      if (symbol.type == STT_OBJECT && symbol.size > 0) objects.push_back(piece);
    } else if (symbol.function || symbol.type == STT_GNU_IFUNC) {
      code.push_back(piece);
    }
  }
  objects = merged(std::move(objects));
  code = merged(std::move(code));
  add_unnamed_code();
}

// A function with no size runs up to the next.
void LinkedBinary::add_unnamed_code() {
  std::vector<Piece> all;
  auto next = code.begin();
  for (const ElfFile::Section& section : sections) {
    if ((section.flags & SHF_EXECINSTR) == 0 || is_stubs(section)) continue;
    const uint64_t end = section.address + section.size;
    for (uint64_t at = section.address; at < end;) {
      const uint64_t stop = next != code.end() ? std::min(std::max(next->start, at), end) : end;
      at += padding_in(bytes_from(at).substr(0, stop - at));
      if (at < stop) all.push_back({at, stop});
      if (stop == end) break;
      Piece& piece = all.emplace_back(std::move(*next++));
      if (piece.end == piece.start)
        piece.end = next != code.end() ? std::min(next->start, end) : end;
      at = piece.end;
    }
  }
  code = std::move(all);
}

const ElfFile::Section* LinkedBinary::section_at(uint64_t address) const {
  const auto after =
      std::upper_bound(sections.begin(), sections.end(), address,
                       [](uint64_t at, auto& section) { return at < section.address; });
  return after != sections.begin() && address - after[-1].address < after[-1].size ? &after[-1]
                                                                                   : nullptr;
}

const ElfFile::Section* LinkedBinary::section_named(std::string_view name) const {
  const auto found =
      std::find_if(sections.begin(), sections.end(), [&](auto& each) { return each.name == name; });
  return found != sections.end() ? &*found : nullptr;
}

std::string_view LinkedBinary::bytes_from(uint64_t address) const {
  const ElfFile::Section* section = section_at(address);
  return section == nullptr || section->bytes.empty()
             ? ""
             : section->bytes.substr(address - section->address);
}

std::string_view LinkedBinary::text_at(uint64_t address) const {
  const ElfFile::Section* section = section_at(address);
  if (section == nullptr || (section->flags & (SHF_WRITE | SHF_EXECINSTR)) != 0 ||
      piece_at(objects, address) != nullptr)
    return "";
  const std::string_view bytes = bytes_from(address);
  return bytes.substr(0, bytes.find('\0'));
}

bool LinkedBinary::is_source_file(std::string_view text) const {
  return !text.empty() && !text.ends_with('/') && source_files_.contains(name_of(text));
}

const LinkedBinary::Piece* LinkedBinary::piece_at(const std::vector<Piece>& pieces,
                                                  uint64_t address) {
  const auto after =
      std::upper_bound(pieces.begin(), pieces.end(), address,
                       [](uint64_t at, const Piece& piece) { return at < piece.start; });
  return after != pieces.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

std::optional<uint64_t> LinkedBinary::slot_of_stub(uint64_t address) const {
  const ElfFile::Section* section = section_at(address);
  for (int i = 0; section != nullptr && is_stubs(*section) && i < 3; ++i) {
    const auto instruction = decode(bytes_from(address));
    if (!instruction) break;
    address += instruction->size;
    if (instruction->leaves && instruction->kind == Instruction::Kind::Access)
      return address + instruction->offset;
  }
  return std::nullopt;
}

std::string_view LinkedBinary::callee_at(uint64_t address) const {
  const auto slot = pointers.find(slot_of_stub(address).value_or(address));
  if (slot != pointers.end()) return slot->second.symbol;
  const Piece* piece = piece_at(code, address);
  return piece != nullptr && piece->start == address && !piece->names.empty() ? piece->names.front()
                                                                              : "";
}

}  // namespace whittle::fingerprint

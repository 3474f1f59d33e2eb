#include "library/patch/stripped.h"

#include <string.h>
#include <sys/mman.h>

#include "format.h"
#include "library/base/table.h"
#include "library/base/text.h"
#include "library/patch/function.h"
#include "library/patch/prologue.h"

enum { kNameSize = 10, kAlignment = 16, kUnsafe = 1 };
// What may lead to a byte of the code.
enum Way { kJumpedTo = 1, kCalled = 2 };

struct Inference {
  const struct MappedElf* elf;
  struct SymbolTable* table;
  const unsigned char* code;
  unsigned char* ways;  // for each byte of it
  ElfW(Sym) * symbols;
  char* names;
};

// Null unless the file has that many bytes at the address.
static const unsigned char* bytes_at(const struct MappedElf* elf, uint64_t address, uint64_t size) {
  for (const ElfW(Phdr)* segment = elf->segments; segment < elf->segments + elf->count; ++segment) {
    const uint64_t offset = address - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && offset < segment->p_filesz &&
        size <= segment->p_filesz - offset)
      return elf_bytes(elf, segment->p_offset + offset, size);
  }
  return NULL;
}

static int64_t offset_at(const unsigned char* bytes) {
  int32_t offset = 0;
  memcpy(&offset, bytes, sizeof offset);
  return offset;
}

static bool is_named(const struct Inference* in, const ElfW(Shdr) * section, const char* names) {
  const size_t index = ((const ElfW(Ehdr)*)in->elf->bytes)->e_shstrndx;
  const char* name =
      index < in->table->section_count
          ? elf_bytes(in->elf, in->table->sections[index].sh_offset + section->sh_name, 0)
          : NULL;
  return name != NULL &&
         memchr(name, 0, in->elf->size - (size_t)(name - (const char*)in->elf->bytes)) != NULL &&
         is_one_of(name, names);
}

static void mark(const struct Inference* in, uint64_t address, enum Way way) {
  if (address >= in->table->start && address < in->table->end)
    in->ways[address - in->table->start] |= way;
}

// Any bytes that could be such an instruction count, so no decoder is needed.
static void mark_targets_of_code(const struct Inference* in) {
  const unsigned char* code = in->code;
  for (size_t at = 3; at + 4 <= in->table->end - in->table->start; ++at) {
    const unsigned char last = code[at - 1];
    const bool calls = last == 0xE8 || ((last & 0xC7U) == 5 && code[at - 2] == 0x8D);
    if (calls || last == 0xE9 || ((last & 0xF0U) == 0x80 && code[at - 2] == 0x0F))
      mark(in, in->table->start + at + 4 + offset_at(code + at), calls ? kCalled : kJumpedTo);
  }
}

// The address of a function is a word of an export, of a relocation, or of the place it fills.
static void mark_targets_of_data(const struct Inference* in, const ElfW(Shdr) * section) {
  const bool may_point = section->sh_type == SHT_DYNSYM || section->sh_type == SHT_RELA ||
                         ((section->sh_flags & SHF_WRITE) != 0 && section->sh_type != SHT_NOBITS);
  const unsigned char* bytes = elf_bytes(in->elf, section->sh_offset, section->sh_size);
  const bool is_list = section->sh_type == SHT_DYNSYM || section->sh_type == SHT_RELA;
  const size_t first = section->sh_type == SHT_DYNSYM ? offsetof(ElfW(Sym), st_value)
                       : is_list                      ? offsetof(ElfW(Rela), r_addend)
                                                      : 0;
  _Static_assert(sizeof(ElfW(Sym)) == sizeof(ElfW(Rela)), "both lists have one step");
  for (size_t at = first; may_point && bytes != NULL && at + 8 <= section->sh_size;
       at += is_list ? sizeof(ElfW(Sym)) : 8) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, sizeof word);
    // A plain number there may equal an address, so it can only speak against a patch.
    mark(in, word, is_list ? kCalled : kJumpedTo);
  }
}

static bool is_safe_entry(const struct Inference* in, uint64_t start, uint64_t size) {
  const size_t at = start - in->table->start;
  for (size_t i = 1; i < kJump && start + i < in->table->end; ++i) {
    if (in->ways[at + i] != 0) return false;
  }
  return (in->ways[at] & kCalled) != 0 ||
         (start % kAlignment == 0 && size > kJump && saves_a_register(in->code + at));
}

static ElfW(Sym) * add_symbol(const struct Inference* in, int type, uint64_t value, uint64_t size) {
  ElfW(Sym)* symbol = &in->symbols[in->table->count++];
  *symbol = (ElfW(Sym)){.st_info = ELF64_ST_INFO(STB_GLOBAL, type),
                        .st_shndx = SHN_ABS,
                        .st_value = value,
                        .st_size = size};
  return symbol;
}

// `index` is the address of .eh_frame_hdr, and `row` has two offsets from there: to the function,
// and to its description. That has its own length and an id, and then the function's place and
// size.
static bool add_function(const struct Inference* in, uint64_t index, const unsigned char* row) {
  const uint64_t start = index + offset_at(row);
  const uint64_t place = index + offset_at(row + 4);
  const unsigned char* description = bytes_at(in->elf, place, 16);
  if (description == NULL || place + 8 + offset_at(description + 8) != start ||
      start < in->table->start || start >= in->table->end)
    return false;
  const uint64_t size = (uint32_t)offset_at(description + 12);
  if (size > in->table->end - start) return false;
  ElfW(Sym)* symbol = add_symbol(in, STT_FUNC, start, size);
  symbol->st_name = (uint32_t)(in->table->count * kNameSize);
  symbol->st_other = is_safe_entry(in, start, size) ? 0 : kUnsafe;
  in->names[symbol->st_name] = WHITTLE_ADDRESS_MARK[0];
  write_hex(in->names + symbol->st_name + 1, start, kNameSize - 2);
  return true;
}

static void add_variables_of(const struct Inference* in, size_t index) {
  const ElfW(Shdr)* section = &in->table->sections[index];
  if ((section->sh_flags & SHF_WRITE) == 0 || is_named(in, section, ".got* .dynamic")) return;
  uint64_t value = section->sh_addr;
  const bool of_thread = (section->sh_flags & SHF_TLS) != 0;
  for (size_t i = 0; of_thread && i < in->elf->count; ++i)
    value -= in->elf->segments[i].p_type == PT_TLS ? in->elf->segments[i].p_vaddr : 0;
  add_symbol(in, of_thread ? STT_TLS : STT_OBJECT, value, section->sh_size)->st_shndx =
      (uint16_t)index;
}

bool infer_symbol_table(const struct MappedElf* elf, struct SymbolTable* table) {
  static const unsigned char kUsualIndex[] = {1, 0x1B, 0x03, 0x3B};  // its version and encodings
  uint64_t index = 0;
  size_t code_segments = 0;
  for (const ElfW(Phdr)* segment = elf->segments; segment < elf->segments + elf->count; ++segment) {
    if (segment->p_type == PT_GNU_EH_FRAME) index = segment->p_vaddr;
    code_segments += segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0 ? 1 : 0;
  }
  const unsigned char* head = bytes_at(elf, index, 12);
  // The map takes apart only what can be loaded anywhere.
  if (head == NULL || memcmp(head, kUsualIndex, sizeof kUsualIndex) != 0 || table->count != 0 ||
      code_segments != 1 || table->section_count == 0 || table->end > UINT32_MAX ||
      ((const ElfW(Ehdr)*)elf->bytes)->e_type != ET_DYN)
    return false;
  const size_t functions = (uint32_t)offset_at(head + 8);
  const size_t room = functions + table->section_count + 1;
  const size_t code_size = table->end - table->start;
  const unsigned char* rows = bytes_at(elf, index + 12, functions * 8);
  struct Inference in = {elf, table, bytes_at(elf, table->start, code_size), NULL, NULL, NULL};
  if (rows == NULL || in.code == NULL || functions >= kMostFunctions ||
      lazily((void**)&in.symbols, room * (sizeof *in.symbols + kNameSize)) == NULL ||
      lazily((void**)&in.ways, code_size) == NULL)
    return false;
  table->symbols = in.symbols;
  table->names = in.names = (char*)(in.symbols + room);
  table->names_size = room * kNameSize;
  table->inferred = true;
  mark_targets_of_code(&in);
  for (size_t i = 0; i < table->section_count; ++i) {
    const ElfW(Shdr)* section = &table->sections[i];
    if ((section->sh_flags & SHF_ALLOC) == 0) continue;
    mark_targets_of_data(&in, section);
    // The stubs of dynamic linking are no functions of its own.
    if (is_named(&in, section, ".plt*")) mark(&in, section->sh_addr + 1, kJumpedTo);
  }
  bool whole = true;
  for (size_t i = 0; whole && i < functions; ++i) whole = add_function(&in, index, rows + i * 8);
  for (size_t i = 0; i < table->section_count; ++i) add_variables_of(&in, i);
  munmap(in.ways, code_size);
  return whole;
}

bool may_patch(const struct SymbolTable* table, const ElfW(Sym) * symbol) {
  return !table->inferred || symbol->st_other != kUnsafe;
}

#include "library/patch/symbol_table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "library/base/text.h"

bool read_symbol_table(const struct MappedElf* elf, struct SymbolTable* out) {
  out->sections = sections_of(elf, &out->section_count);
  for (size_t i = 0; i < elf->count; ++i) {
    const ElfW(Phdr)* segment = &elf->segments[i];
    if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0) continue;
    if (out->end != 0) return false;
    out->start = segment->p_vaddr;
    out->end = segment->p_vaddr + segment->p_filesz;
  }
  for (size_t i = 0; i < out->section_count; ++i) {
    const ElfW(Shdr)* table = &out->sections[i];
    if (table->sh_type != SHT_SYMTAB || table->sh_link >= out->section_count) continue;
    const ElfW(Shdr)* names = &out->sections[table->sh_link];
    out->symbols = elf_bytes(elf, table->sh_offset, table->sh_size);
    out->names = elf_bytes(elf, names->sh_offset, names->sh_size);
    if (out->symbols == NULL || out->names == NULL) return false;
    out->count = table->sh_size / sizeof(ElfW(Sym));
    out->names_size = names->sh_size;
  }
  return out->count > 0 && out->names_size > 0 && out->names[out->names_size - 1] == '\0' &&
         out->end > out->start;
}

void keep_only_names(const struct MappedElf* elf, const struct SymbolTable* table) {
  const size_t page = getauxval(AT_PAGESZ);
  const size_t start = (size_t)(table->names - (const char*)elf->bytes);
  const size_t end = (start + table->names_size + page - 1) / page * page;
  if (start >= page) munmap((void*)elf->bytes, start - start % page);
  if (end < elf->size) munmap((void*)(elf->bytes + end), elf->size - end);
}

const char* program_defines(const char* path, const char* const* symbols) {
  char real[PATH_MAX];
  if (realpath(path, real) == NULL ||
      (starts_with(real, "/usr/") && !starts_with(real, "/usr/local/")))
    return NULL;
  const struct MappedElf elf = map_elf(real);
  struct SymbolTable table = {0};
  const char* found = NULL;
  if (read_symbol_table(&elf, &table) &&
      memmem(table.names, table.names_size, "St7__cxx11", 10) != NULL) {
    for (; found == NULL && *symbols != NULL; ++symbols) {
      if (memmem(table.names, table.names_size, *symbols, strlen(*symbols) + 1) != NULL)
        found = *symbols;
    }
  }
  unmap_elf(&elf);
  return found;
}

// The symbols of a binary's file, and where its code lies.
#pragma once

#include "library/base/elf.h"

struct SymbolTable {
  const ElfW(Sym) * symbols;
  size_t count;
  const char* names;
  size_t names_size;
  uintptr_t start;  // of the one segment of code, in the file's own addresses
  uintptr_t end;
  const ElfW(Shdr) * sections;
  size_t section_count;
  bool inferred;  // by stripped.h
};

// False if it is stripped, or has several segments of code.
bool read_symbol_table(const struct MappedElf* elf, struct SymbolTable* table);
// Unmaps the rest of the file.
void keep_only_names(const struct MappedElf* elf, const struct SymbolTable* table);
// The first of `symbols`, which end in null, that a program outside the system's folders has; or
// null. It must be built with libstdc++, in which the layout of a test's name is known.
const char* program_defines(const char* path, const char* const* symbols);

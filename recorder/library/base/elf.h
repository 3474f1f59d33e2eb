// Reads ELF files, and the objects that the dynamic linker has loaded.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct MappedElf {
  const unsigned char* bytes;
  size_t size;
  const ElfW(Phdr) * segments;  // null unless it is an ELF file for this machine
  size_t count;
};
struct MappedElf map_elf(const char* path);
void unmap_elf(const struct MappedElf* elf);
// Null unless all of them lie inside the file.
const void* elf_bytes(const struct MappedElf* elf, uint64_t offset, uint64_t size);
const ElfW(Shdr) * sections_of(const struct MappedElf* elf, size_t* count);

// The program headers of a library, in memory; none if they cannot be found.
const ElfW(Phdr) * segments_of(const struct link_map* object, size_t* count);
// Null if it has none.
const ElfW(Dyn) * dynamic_entry(const struct link_map* object, int64_t tag);
bool has_dynamic_flag(const struct link_map* object, uint64_t flag);

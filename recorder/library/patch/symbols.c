#include "library/patch/symbols.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "format.h"
#include "library/base/elf.h"
#include "library/log/scopes.h"

struct Symbols {
  ElfW(Sym) * table;
  const char* names;
  const uint32_t* gnu_hash;
  const uint32_t* hash;
};

static struct Symbols symbols_of(const struct link_map* object) {
  struct Symbols found = {0};
  for (const ElfW(Dyn)* entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    // The linker has relocated these already, except where the section is read-only.
    const uintptr_t value = entry->d_un.d_ptr;
    void* address = (void*)(value < object->l_addr ? value + object->l_addr : value);
    if (entry->d_tag == DT_SYMTAB) found.table = address;
    if (entry->d_tag == DT_STRTAB) found.names = address;
    if (entry->d_tag == DT_GNU_HASH) found.gnu_hash = address;
    if (entry->d_tag == DT_HASH) found.hash = address;
  }
  return found;
}

static const uint32_t* buckets_of(const uint32_t* gnu_hash) {
  return gnu_hash + 4 + gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
}

// The symbols from `first` to the end of its hash chain end before the index that this returns.
static size_t end_of_chain(const uint32_t* gnu_hash, size_t first) {
  if (first < gnu_hash[1]) return first;
  const uint32_t* chains = buckets_of(gnu_hash) + gnu_hash[0];
  while ((chains[first - gnu_hash[1]] & 1U) == 0) ++first;
  return first + 1;
}

static size_t symbol_count(const struct Symbols* symbols) {
  if (symbols->gnu_hash == NULL) return symbols->hash != NULL ? symbols->hash[1] : 0;
  size_t last = 0;
  for (size_t i = 0; i < symbols->gnu_hash[0]; ++i) {
    if (buckets_of(symbols->gnu_hash)[i] > last) last = buckets_of(symbols->gnu_hash)[i];
  }
  return end_of_chain(symbols->gnu_hash, last);
}

void* find_symbol(struct link_map* object, const char* name) {
  const struct Symbols symbols = symbols_of(object);
  if (symbols.table == NULL || symbols.names == NULL) return NULL;
  size_t first = 0;
  size_t end = 0;
  if (symbols.gnu_hash != NULL && symbols.gnu_hash[0] != 0) {
    uint32_t hash = 5381;
    for (const char* c = name; *c != '\0'; ++c) hash = hash * 33 + (unsigned char)*c;
    first = buckets_of(symbols.gnu_hash)[hash % symbols.gnu_hash[0]];
    end = end_of_chain(symbols.gnu_hash, first);
  } else {
    end = symbol_count(&symbols);
  }
  for (size_t i = first; i < end; ++i) {
    const ElfW(Sym)* symbol = &symbols.table[i];
    if (symbol->st_shndx != SHN_UNDEF && strcmp(symbols.names + symbol->st_name, name) == 0)
      return (void*)(object->l_addr + symbol->st_value);
  }
  return NULL;
}

// How the segment that holds `address` is protected, or -1.
static int protection_at(const struct link_map* object, uintptr_t address) {
  size_t count = 0;
  const ElfW(Phdr)* segments = segments_of(object, &count);
  for (size_t i = 0; i < count; ++i) {
    if (segments[i].p_type != PT_LOAD ||
        address - object->l_addr - segments[i].p_vaddr >= segments[i].p_memsz)
      continue;
    return PROT_READ | ((segments[i].p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((segments[i].p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  return -1;
}

void redirect_symbols(struct link_map* object,
                      void* (*replace)(const char* name, void* real, struct link_map* object)) {
  const struct Symbols symbols = symbols_of(object);
  const size_t count = symbol_count(&symbols);
  const uintptr_t start = (uintptr_t)symbols.table & ~(getauxval(AT_PAGESZ) - 1);
  const size_t size = (uintptr_t)(symbols.table + count) - start;
  const int protection = protection_at(object, (uintptr_t)symbols.table);
  if (protection < 0 || mprotect((void*)start, size, PROT_READ | PROT_WRITE) != 0) {
    log_record(kRecordUnfollowed, "does not let whittle record its calls", object->l_name);
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    ElfW(Sym)* symbol = &symbols.table[i];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) continue;
    void* other = replace(symbols.names + symbol->st_name,
                          (void*)(object->l_addr + symbol->st_value), object);
    if (other != NULL) symbol->st_value = (uintptr_t)other - object->l_addr;
  }
  mprotect((void*)start, size, protection);
}

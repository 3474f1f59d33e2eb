#include "library/patch/variables.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "library/base/table.h"
#include "library/base/text.h"

enum { kMostStateBytes = 16 << 20, kIndexSlack = 16, kDeepestConstant = 64 };

struct Variables g_variables[kMostBinaries];
size_t g_binary_count;

// nvcc's stub for a kernel keeps the kernel's address or its handle, which any launch makes alike.
static bool is_of_launch_stub(const char* name) {
  return ends_with(name, "E3__f") ||
         (strstr(name, "__device_stub__") != NULL &&
          (ends_with(name, "E8__handle") || ends_with(name, "E5__tmp")));
}

// What a test framework, a GPU's runtime or an instrumented build keeps for itself, and what the
// linker copied from libc. These change with every test, and no test's result depends on that.
static bool is_bookkeeping(const char* name) {
  const bool mangled = starts_with(name, "_Z");
  const char* scope = mangled ? name + strspn(name, "_ZGVRNKL") : "";
  return is_one_of(scope, "7testing* 5Catch* 20__cudaFatCubinHandle* 15__fatDeviceText*") ||
         is_one_of(name,
                   "_ZTV* _ZTI* _ZTT* _ZTC* DW.ref.* __gcov* __prof* __llvm* __asan* __odr_asan* "
                   "libcudart_static_* __cudart* __hip_* __dso_handle") ||
         (mangled ? ends_with(name, "10test_info_E") || strstr(name, "autoRegistrar") != NULL ||
                        is_of_launch_stub(name)
                  : strchr(name, '@') != NULL);
}

static bool is_variable(const struct SymbolTable* table, const ElfW(Sym) * symbol) {
  const int type = ELF64_ST_TYPE(symbol->st_info);
  return (type == STT_OBJECT || type == STT_TLS) && symbol->st_size > 0 &&
         symbol->st_shndx < table->section_count &&
         (table->sections[symbol->st_shndx].sh_flags & SHF_WRITE) != 0 &&
         symbol->st_name < table->names_size && !is_bookkeeping(table->names + symbol->st_name);
}

// `name` follows `_Z` or `_ZGV`. A name cannot tell a class from a namespace, so a function in a
// scope counts only if it is `static` there, or the scope has no name: Z5labelvE4text, or
// ZN3opsL5labelEvE4text.
static bool is_made_from_nothing(const char* name) {
  if (*name++ != 'Z') return false;
  const bool nested = *name == 'N';
  bool is_free = !nested;
  bool in_unnamed = false;
  for (name += nested ? 1 : 0; *name == 'L' || *name == 'B' || (*name >= '1' && *name <= '9');) {
    const char kind = *name;
    char* word = NULL;
    const size_t length = strtoul(name + (kind == 'L' || kind == 'B' ? 1 : 0), &word, 10);
    if (length == 0 || strnlen(word, length) < length) return false;
    if (nested && kind != 'B') is_free = kind == 'L' || in_unnamed;
    in_unnamed = starts_with(word, "_GLOBAL__N_");
    name = word + length;
  }
  return is_free && starts_with(name, nested ? "EvE" : "vE");
}

// `name` follows `_Z` or `_ZGV`.
static bool is_of_one_case(const char* name) {
  return name[0] == 'Z' &&
         (strstr(name, "_Test8TestBodyEvE") != NULL || whittle_numbered_part(name) != NULL);
}

// libc's qsort would allocate.
static void sort_by_address(struct Variable* all, size_t count) {
  size_t gap = 1;
  while (gap < count / 3) gap = gap * 3 + 1;
  for (; gap > 0; gap /= 3) {
    for (size_t i = gap; i < count; ++i) {
      const struct Variable moved = all[i];
      size_t at = i;
      for (; at >= gap && all[at - gap].start > moved.start; at -= gap) all[at] = all[at - gap];
      all[at] = moved;
    }
  }
}

bool add_variables(struct link_map* object, const struct MappedElf* elf,
                   const struct SymbolTable* table) {
  struct Variables added = {.object = object, .start = UINTPTR_MAX};
  ElfW(Phdr) constants = {0};
  for (const ElfW(Phdr)* segment = elf->segments; segment < elf->segments + elf->count; ++segment) {
    if (segment->p_type == PT_GNU_RELRO) constants = *segment;
    if (segment->p_type != PT_LOAD || (segment->p_flags & PF_W) == 0) continue;
    if (added.end == 0) added.start = object->l_addr + segment->p_vaddr;
    added.end = object->l_addr + segment->p_vaddr + segment->p_memsz;
  }
  size_t count = 0;
  for (size_t i = 0; i < table->count; ++i) count += is_variable(table, &table->symbols[i]) ? 1 : 0;
  if (g_binary_count == kMostBinaries ||
      lazily((void**)&added.all, (count + 1) * sizeof *added.all) == NULL)
    return false;
  size_t file = 0;
  uint64_t name_of_file = 0;
  for (size_t i = 0; i < table->count; ++i) {
    const ElfW(Sym)* symbol = &table->symbols[i];
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE && symbol->st_name < table->names_size) {
      file = i;
      name_of_file =
          whittle_checksum(table->names + symbol->st_name, strlen(table->names + symbol->st_name));
    }
    if (!is_variable(table, symbol)) continue;
    const char* name = table->names + symbol->st_name;
    name += starts_with(name, "_ZGV") ? 4 : starts_with(name, "_Z") ? 2 : 0;
    const bool of_thread = ELF64_ST_TYPE(symbol->st_info) == STT_TLS;
    added.all[added.count++] = (struct Variable){
        .start = of_thread ? 0 : object->l_addr + symbol->st_value,
        .size = symbol->st_size,
        .family = whittle_checksum(name, strlen(name)) + object->l_addr +
                  (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? file : 0),
        .name = whittle_checksum(name, strlen(name)) +
                (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? name_of_file : 0),
        .offset_in_thread = symbol->st_value,
        .of_thread = of_thread,
        .constant = !of_thread && symbol->st_value - constants.p_vaddr < constants.p_memsz,
        .made_from_nothing = is_made_from_nothing(name),
        .of_one_case = is_of_one_case(name),
        .reached_by_all = of_thread || table->inferred};
  }
  sort_by_address(added.all, added.count);
  g_variables[g_binary_count++] = added;
  return true;
}

void remove_variables(struct link_map* object) {
  for (size_t i = 0; i < g_binary_count; ++i) {
    if (g_variables[i].object == object) g_variables[i] = (struct Variables){0};
  }
}

void locate_thread_variables(void) {
  for (struct Variables* binary = g_variables; binary < g_variables + g_binary_count; ++binary) {
    char* block = NULL;  // until this thread first uses one
    if (binary->count == 0 || !binary->all[0].of_thread) continue;
    dlinfo(binary->object, RTLD_DI_TLS_DATA, (void*)&block);
    for (size_t i = 0; i < binary->count && binary->all[i].of_thread; ++i)
      binary->all[i].start = block != NULL ? (uintptr_t)block + binary->all[i].offset_in_thread : 0;
  }
}

static const struct Variables* binary_at(uintptr_t address) {
  for (size_t i = 0; i < g_binary_count; ++i) {
    if (address >= g_variables[i].start && address < g_variables[i].end) return &g_variables[i];
  }
  return NULL;
}

struct Variable* variable_at(uintptr_t address) {
  const struct Variables* binary = binary_at(address);
  size_t low = 0;
  for (size_t high = binary != NULL ? binary->count : 0; low < high;) {
    const size_t middle = (low + high) / 2;
    if (binary->all[middle].of_thread || binary->all[middle].start <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  struct Variable* found = low > 0 ? &binary->all[low - 1] : NULL;
  return found != NULL && address - found->start < found->size ? found : NULL;
}

uint64_t new_search(void) {
  static uint64_t searches;
  return ++searches;
}

struct Search {
  uint64_t number;
  void (*found)(struct Variable*);
};

static void add_found(const struct Search* search, struct Variable* variable, int depth) {
  if (variable == NULL || variable->seen == search->number) return;
  variable->seen = search->number;
  if (!variable->constant) return search->found(variable);
  if (depth == kDeepestConstant) {
    FOR_EACH_VARIABLE(any) {
      if (!any->constant) add_found(search, any, 0);
    }
    return;
  }
  for (uintptr_t at = (variable->start + 7) & ~(uintptr_t)7;
       at + 8 <= variable->start + variable->size; at += 8)
    add_found(search, variable_at(*(const uintptr_t*)at), depth + 1);
}

static bool is_mapped_data(uintptr_t address) {
  const struct Variables* binary = binary_at(address);
  return binary != NULL && address % 8 == 0 && address + 8 <= binary->end;
}

static void add_target(const struct Search* search, uintptr_t target, bool is_taken) {
  struct Variable* variable = variable_at(target);
  add_found(search, variable, 0);
  if (variable == NULL && !is_taken && is_mapped_data(target))
    add_found(search, variable_at(*(const uintptr_t*)target), 0);
  // `table[i - 1]` may be compiled as an address before `table`.
  struct Variable* next = is_taken && (variable == NULL || variable->start != target)
                              ? variable_at(target + kIndexSlack)
                              : NULL;
  if (next != NULL && next->size > kIndexSlack) add_found(search, next, 0);
}

static bool is_among(unsigned char byte, const char* bytes) {
  return byte != 0 && strchr(bytes, byte) != NULL;
}

// The offset counts from the end of the instruction, so from after its immediate. Returns a bit for
// each size which that may have. `before` has the five bytes before the operand, the nearest first.
static unsigned immediate_sizes(const unsigned char* before, unsigned selector) {
  const unsigned char opcode = before[0];
  const bool tests = selector < 2;
  unsigned sizes = 1;
  if (is_among(opcode, "\x80\x83\xC0\xC1\xC6\x6B") || (opcode == 0xF6 && tests)) sizes = 2;
  if (is_among(opcode, "\x81\xC7\x69") || (opcode == 0xF7 && tests))
    sizes = before[1] == 0x66 || before[2] == 0x66 ? 4 | 16 : 16;
  // These bytes may instead be the end of the instruction before.
  if (before[1] == 0x0F) sizes |= is_among(opcode, "\x70\xA4\xAC\xBA\xC2\xC4\xC6") ? 2 : 1;
  if (before[1] == 0x3A || before[2] == 0xC5 || before[3] == 0xC4 || before[4] == 0x62) sizes |= 3;
  return sizes;
}

void find_references(const unsigned char* code, size_t size, uintptr_t address, uint64_t number,
                     void (*found)(struct Variable*)) {
  const struct Search search = {number, found};
  for (size_t at = 1; at + 4 <= size; ++at) {
    int32_t offset = 0;
    memcpy(&offset, code + at, sizeof offset);
    // A program at a fixed place holds addresses as they are.
    if (address <= UINT32_MAX) add_target(&search, (uint32_t)offset, true);
    if ((code[at - 1] & 0xC7U) != 5) continue;
    unsigned char before[5] = {0};
    for (size_t i = 0; i < sizeof before && i + 2 <= at; ++i) before[i] = code[at - 2 - i];
    const unsigned sizes = immediate_sizes(before, code[at - 1] >> 3U & 7U);
    for (unsigned immediate = 0; immediate <= 4; ++immediate) {
      if ((sizes >> immediate & 1U) != 0)
        add_target(&search, address + at + 4 + immediate + (uintptr_t)(intptr_t)offset,
                   before[0] == 0x8D);
    }
  }
}

uint64_t state_of_variables(void) {
  static uint64_t unknown;
  uint64_t hash = 0;
  size_t bytes = 0;
  locate_thread_variables();
  FOR_EACH_VARIABLE(variable) {
    if (variable->constant || variable->start == 0) continue;
    if ((bytes += variable->size) > kMostStateBytes) return ++unknown;
    hash = hash * 31 + whittle_checksum((const char*)variable->start, variable->size);
  }
  return hash;
}

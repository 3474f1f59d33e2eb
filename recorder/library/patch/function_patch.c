#include "library/patch/function_patch.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "format.h"
#include "library/base/elf.h"
#include "library/base/table.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"

#if defined(__x86_64__)
#include <cpuid.h>

enum { kJump = 5, kLine = 64, kPage = 4096, kMostFunctions = 200000, kMostBinaries = 256 };
enum { kMostStateBytes = 16 << 20 };

// It lies where its own code can find it.
struct Stub {
  unsigned char code[24];
  unsigned char* entry;  // null for another name of the same function
  const char* name;
  const char* path;
  struct Stub* alias;
  struct Stub* entered_before;
  unsigned char original[kJump];
  bool entered;
};

struct Variable {
  uintptr_t offset;
  size_t size;
  bool of_thread;
};

static struct {
  struct link_map* object;  // null once it is closed
  struct Variable* variables;
  size_t count;
} g_watched[kMostBinaries];
static size_t g_watched_count;
static uint64_t g_loads;
static const char* g_folders = "";
static struct Stub* g_entered;  // the last, since the last test's start or end
static const char* g_wrapped_symbol;
static AroundFunction g_around;
static struct Stub* g_wrapped;

// Replaces the first five bytes, which lie in one line of the cache, and keeps their neighbours.
static void store_entry(unsigned char* entry, const unsigned char* bytes) {
  const uintptr_t line = (uintptr_t)entry & ~(uintptr_t)(kLine - 1);
  const size_t skipped =
      (uintptr_t)entry - line > kLine - 8 ? (uintptr_t)entry - line - (kLine - 8) : 0;
  uint64_t* word = (uint64_t*)(entry - skipped);
  uint64_t before = 0;
  uint64_t after = 0;
  // The job may have protected the page again.
  mprotect((void*)(line & ~(uintptr_t)(kPage - 1)), kPage, PROT_READ | PROT_WRITE | PROT_EXEC);
  do {
    memcpy(&before, word, sizeof before);
    after = before;
    memcpy((char*)&after + skipped, bytes, kJump);
  } while (!__atomic_compare_exchange_n(word, &before, after, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED));
}

static void write_branch(unsigned char* out, unsigned char opcode, const void* from,
                         const void* to) {
  const int32_t distance = (int32_t)((intptr_t)to - (intptr_t)from - kJump);
  out[0] = opcode;
  memcpy(out + 1, &distance, sizeof distance);
}

static void arm(struct Stub* stub) {
  unsigned char jump[kJump];
  write_branch(jump, 0xE9, stub->entry, stub);
  __atomic_store_n(&stub->entered, false, __ATOMIC_RELEASE);
  store_entry(stub->entry, jump);
}

static void report(const struct Stub* stub, bool for_all_tests) {
  for (; stub != NULL; stub = stub->alias)
    log_record((char)(kRecordEntry | (for_all_tests ? kForAllTests : 0)), stub->name, stub->path);
}

__attribute__((used)) static void entered(uintptr_t from) {
  struct Stub* stub = (struct Stub*)(from - 10);
  report(stub, false);
  store_entry(stub->entry, stub->original);
  if (__atomic_exchange_n(&stub->entered, true, __ATOMIC_ACQ_REL)) return;
  stub->entered_before = __atomic_load_n(&g_entered, __ATOMIC_ACQUIRE);
  while (!__atomic_compare_exchange_n(&g_entered, &stub->entered_before, stub, false,
                                      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    continue;
}

// Keeps every register, since a caller may know which ones its callee leaves alone.
void whittle_detour(void);
__asm__(
    ".pushsection .text\n.hidden whittle_detour\n.type whittle_detour, @function\nwhittle_detour:\n"
    "push %rbp; mov %rsp, %rbp; pushf\n"
    "push %rax; push %rcx; push %rdx; push %rsi; push %rdi; push %r8; push %r9; push %r10; push "
    "%r11\n"
    "sub $2688, %rsp; and $-64, %rsp; cld\n"
    "lea 512(%rsp), %rdi; mov $8, %ecx; xor %eax, %eax; rep stosq\n"
    "mov $0xe7, %eax; xor %edx, %edx; xsave (%rsp)\n"
    "mov 8(%rbp), %rdi; call entered\n"
    "mov $0xe7, %eax; xor %edx, %edx; xrstor (%rsp)\n"
    "lea -80(%rbp), %rsp\n"
    "pop %r11; pop %r10; pop %r9; pop %r8; pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %rax\n"
    "popf; pop %rbp; ret\n.popsection\n");

static void call_wrapped(void* argument) {
  store_entry(g_wrapped->entry, g_wrapped->original);
  ((void (*)(void*))(uintptr_t)g_wrapped->entry)(argument);
  arm(g_wrapped);
}

static void wrapped_entered(void* argument) { g_around(call_wrapped, argument); }

void wrap_function(const char* symbol, AroundFunction around) {
  g_wrapped_symbol = symbol;
  g_around = around;
}

static void write_far_jump(unsigned char* out, uintptr_t to) {
  static const unsigned char kThroughNextWord[] = {0xFF, 0x25, 0, 0, 0, 0};
  memcpy(mempcpy(out, kThroughNextWord, sizeof kThroughNextWord), &to, sizeof to);
}

// The stub steps over the bytes below the stack, which code that was jumped to may still need.
static void write_stub(struct Stub* stub, const struct Stub* gate) {
  static const unsigned char kDown[] = {0x48, 0x8D, 0x64, 0x24, 0x80};
  static const unsigned char kUp[] = {0x48, 0x8D, 0xA4, 0x24, 0x80, 0, 0, 0};
  memcpy(stub->code, kDown, sizeof kDown);
  write_branch(stub->code + 5, 0xE8, stub->code + 5, gate);
  memcpy(stub->code + 10, kUp, sizeof kUp);
  write_branch(stub->code + 18, 0xE9, stub->code + 18, stub->entry);
  if (g_around != NULL && g_wrapped == NULL && strcmp(stub->name, g_wrapped_symbol) == 0) {
    report(g_wrapped = stub, true);
    write_far_jump(stub->code, (uintptr_t)wrapped_entered);
  }
  memcpy(stub->original, stub->entry, kJump);
  write_branch(stub->entry, 0xE9, stub->entry, stub);
}

struct Plan {
  const ElfW(Sym) * symbols;
  size_t count;
  const char* names;
  size_t names_size;
  uintptr_t start;  // of the one segment of code, in the file's own addresses
  uintptr_t end;
  const ElfW(Shdr) * sections;
  size_t section_count;
};

static bool read_plan(const struct MappedElf* elf, struct Plan* plan) {
  plan->sections = sections_of(elf, &plan->section_count);
  for (size_t i = 0; i < elf->count; ++i) {
    const ElfW(Phdr)* segment = &elf->segments[i];
    if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0) continue;
    if (plan->end != 0) return false;
    plan->start = segment->p_vaddr;
    plan->end = segment->p_vaddr + segment->p_filesz;
  }
  for (size_t i = 0; i < plan->section_count; ++i) {
    const ElfW(Shdr)* table = &plan->sections[i];
    if (table->sh_type != SHT_SYMTAB || table->sh_link >= plan->section_count) continue;
    const ElfW(Shdr)* names = &plan->sections[table->sh_link];
    plan->symbols = elf_bytes(elf, table->sh_offset, table->sh_size);
    plan->names = elf_bytes(elf, names->sh_offset, names->sh_size);
    if (plan->symbols == NULL || plan->names == NULL) return false;
    plan->count = table->sh_size / sizeof(ElfW(Sym));
    plan->names_size = names->sh_size;
  }
  return plan->count > 0 && plan->end > plan->start;
}

static bool is_function(const struct Plan* plan, const ElfW(Sym) * symbol) {
  const int type = ELF64_ST_TYPE(symbol->st_info);
  return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF &&
         symbol->st_value >= plan->start && symbol->st_value < plan->end &&
         symbol->st_name < plan->names_size;
}

// GoogleTest's own variables change with every test.
static bool is_variable(const struct Plan* plan, const ElfW(Sym) * symbol) {
  const int type = ELF64_ST_TYPE(symbol->st_info);
  return (type == STT_OBJECT || type == STT_TLS) && symbol->st_shndx < plan->section_count &&
         (plan->sections[symbol->st_shndx].sh_flags & SHF_WRITE) != 0 &&
         symbol->st_name < plan->names_size &&
         strstr(plan->names + symbol->st_name, "N7testing") == NULL &&
         strstr(plan->names + symbol->st_name, "NK7testing") == NULL;
}

static void* map_near(uintptr_t address, size_t size) {
  for (uintptr_t step = 1 << 16; step < 1U << 30U && step + size < address; step *= 2) {
    void* wanted = (void*)((address - size - step) & ~(uintptr_t)(kPage - 1));
    void* got = mmap(wanted, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (got == wanted) return got;
    if (got != MAP_FAILED) munmap(got, size);
  }
  return NULL;
}

// `starts` has a bit for each byte of code at which a function starts.
static bool has_room(const struct Plan* plan, const ElfW(Sym) * symbol, const unsigned char* entry,
                     const unsigned char* starts) {
  if (symbol->st_value + kJump > plan->end || (uintptr_t)entry % kLine > kLine - kJump)
    return false;
  for (uintptr_t at = symbol->st_value - plan->start + 1;
       at < symbol->st_value - plan->start + kJump; ++at) {
    if ((starts[at / 8] >> at % 8 & 1U) != 0) return false;
  }
  static const unsigned char kPadding[] = {0x66, 0x0f, 0x90, 0xcc};
  return symbol->st_size >= kJump ||
         (symbol->st_size > 0 && memchr(kPadding, entry[symbol->st_size], sizeof kPadding) != NULL);
}

static void patch(const struct Plan* plan, uintptr_t base, struct Stub* stubs, const char* names,
                  const char* path, unsigned char* starts) {
  for (size_t i = 0; i < plan->count; ++i) {
    const uintptr_t at = plan->symbols[i].st_value - plan->start;
    if (is_function(plan, &plan->symbols[i])) starts[at / 8] |= 1U << at % 8;
  }
  write_far_jump(stubs->code, (uintptr_t)whittle_detour);
  struct Stub* next = stubs + 1;
  for (size_t i = 0; i < plan->count; ++i) {
    const ElfW(Sym)* symbol = &plan->symbols[i];
    // A function's cold part is reached only through the function.
    if (!is_function(plan, symbol) || strstr(names + symbol->st_name, ".cold") != NULL) continue;
    unsigned char* entry = (unsigned char*)(base + symbol->st_value);
    struct Stub* stub = next++;
    *stub = (struct Stub){.name = names + symbol->st_name, .path = path};
    int32_t distance = 0;
    if (symbol->st_value + kJump <= plan->end) memcpy(&distance, entry + 1, sizeof distance);
    struct Stub* first = (struct Stub*)(entry + kJump + distance);
    if (entry[0] == 0xE9 && first > stubs && first < stub) {
      stub->alias = first->alias;
      first->alias = stub;
    } else if (has_room(plan, symbol, entry, starts)) {
      stub->entry = entry;
      write_stub(stub, stubs);
    } else {
      report(stub, is_runner());
    }
  }
}

static bool watch(struct link_map* object, const struct Plan* plan, const char* path) {
  size_t functions = 1;
  size_t variables = 0;
  for (size_t i = 0; i < plan->count; ++i) {
    functions += is_function(plan, &plan->symbols[i]) ? 1 : 0;
    variables += g_log->per_test != 0 && is_variable(plan, &plan->symbols[i]) ? 1 : 0;
  }
  const size_t size = functions * sizeof(struct Stub) + variables * sizeof(struct Variable) +
                      plan->names_size + 1 + (plan->end - plan->start) / 8 + 2;
  const uintptr_t first_page = (object->l_addr + plan->start) & ~(uintptr_t)(kPage - 1);
  const size_t code_size = object->l_addr + plan->end - first_page;
  if (functions > kMostFunctions || code_size + size > 1U << 29U ||
      g_watched_count == kMostBinaries || (path = keep_string(path)) == NULL)
    return false;
  struct Stub* stubs = map_near(first_page, size);
  if (stubs == NULL) return false;
  if (mprotect((void*)first_page, code_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    munmap(stubs, size);
    return false;
  }
  struct Variable* variable = (struct Variable*)(stubs + functions);
  char* names = memcpy(variable + variables, plan->names, plan->names_size);
  g_watched[g_watched_count].object = object;
  g_watched[g_watched_count].variables = variable;
  g_watched[g_watched_count++].count = variables;
  for (size_t i = 0; variables > 0 && i < plan->count; ++i) {
    const ElfW(Sym)* symbol = &plan->symbols[i];
    if (is_variable(plan, symbol))
      *variable++ = (struct Variable){symbol->st_value, symbol->st_size,
                                      ELF64_ST_TYPE(symbol->st_info) == STT_TLS};
  }
  patch(plan, object->l_addr, stubs, names, path, (unsigned char*)names + plan->names_size + 1);
  return true;
}

void patches_start(char** environment) {
  const char* folders = value_in(environment, "WHITTLE_FUNCTIONS=");
  unsigned features[4] = {0};
  __cpuid(1, features[0], features[1], features[2], features[3]);
  const bool off =
      (folders != NULL && strcmp(folders, "0") == 0) || (features[2] & bit_OSXSAVE) == 0;
  g_folders = off || g_log->root[0] == '\0' ? NULL : folders != NULL ? folders : "";
}

static bool is_the_projects(const char* path) {
  for (const char* folder = g_folders; *folder != '\0'; folder += *folder == ':' ? 1 : 0) {
    const size_t length = strcspn(folder, ":");
    if (length > 0 && strncmp(path, folder, length) == 0) return true;
    folder += length;
  }
  return starts_with(path, g_log->root) && path[strlen(g_log->root)] == '/' &&
         strstr(path, "/site-packages/") == NULL;
}

// The loader would write into code that we have moved.
static bool relocates_code(const struct link_map* object) {
  return dynamic_entry(object, DT_TEXTREL) != NULL || has_dynamic_flag(object, DF_TEXTREL);
}

void patch_functions(struct link_map* object, const char* path) {
  ++g_loads;
  // Another process of the job may have watched it.
  if (g_folders == NULL || !is_the_projects(path)) {
    if (g_log->root[0] != '\0')
      log_record((char)(kRecordEntry | (is_runner() ? kForAllTests : 0)), "?", path);
    return;
  }
  const struct MappedElf elf = map_elf(path);
  struct Plan plan = {0};
  const bool watched =
      !relocates_code(object) && read_plan(&elf, &plan) && watch(object, &plan, path);
  unmap_elf(&elf);
  log_record((char)(kRecordEntry | (is_runner() ? kForAllTests : 0)), watched ? "*" : "?", path);
}

void patches_object_closed(struct link_map* object) {
  for (size_t i = 0; i < g_watched_count; ++i) {
    if (g_watched[i].object != object) continue;
    g_watched[i].object = NULL;
    patch_entered_again(false);  // its stubs must never be armed again
  }
}

// Another thread could be in the middle of the bytes that a jump would replace.
void patch_entered_again(bool in_test) {
  struct stat threads;
  const bool again = in_test && stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3;
  for (struct Stub* stub = __atomic_exchange_n(&g_entered, NULL, __ATOMIC_ACQ_REL); stub != NULL;
       stub = stub->entered_before) {
    if (again) {
      arm(stub);
    } else if (runs_several_tests()) {
      report(stub, true);
    }
  }
}

static uint64_t state_of_variables(void) {
  static uint64_t unknown;
  uint64_t hash = 0;
  size_t bytes = 0;
  for (size_t i = 0; i < g_watched_count; ++i) {
    struct link_map* object = g_watched[i].object;
    if (object == NULL) continue;
    char* of_thread = NULL;  // until this thread first uses one
    dlinfo(object, RTLD_DI_TLS_DATA, (void*)&of_thread);
    for (size_t n = 0; n < g_watched[i].count; ++n) {
      const struct Variable* variable = &g_watched[i].variables[n];
      if ((bytes += variable->size) > kMostStateBytes) return ++unknown;
      if (variable->of_thread && of_thread == NULL) continue;
      const uintptr_t base = variable->of_thread ? (uintptr_t)of_thread : object->l_addr;
      hash = hash * 31 + whittle_checksum((const char*)(base + variable->offset), variable->size);
    }
  }
  return hash;
}

uint64_t native_state(void) { return state_of_variables() + g_loads; }

// Their frames may be on the stack, so they are not armed again before the test interval's end.
void patches_in_new_scope(void) {
  for (const struct Stub* stub = __atomic_load_n(&g_entered, __ATOMIC_ACQUIRE);
       current_scope() != 0 && stub != NULL; stub = stub->entered_before)
    report(stub, false);
}

// What changed a variable of the project's may be needed by any later test.
void patches_end_test_interval(void) {
  static uint64_t last;
  static size_t binaries;
  if (__atomic_load_n(&g_entered, __ATOMIC_ACQUIRE) == NULL && binaries == g_watched_count) return;
  binaries = g_watched_count;
  const uint64_t state = state_of_variables();
  patch_entered_again(state == last);
  last = state;
}
#else
void patches_start(char** environment) { (void)environment; }
void patch_functions(struct link_map* object, const char* path) { (void)object, (void)path; }
void patches_object_closed(struct link_map* object) { (void)object; }
void patch_entered_again(bool in_test) { (void)in_test; }
uint64_t native_state(void) { return 0; }
void wrap_function(const char* symbol, AroundFunction around) { (void)symbol, (void)around; }
void patches_in_new_scope(void) {}
void patches_end_test_interval(void) {}
#endif

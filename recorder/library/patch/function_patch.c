#include "library/patch/function_patch.h"

#include <string.h>
#include <sys/mman.h>

#include "format.h"
#include "library/base/table.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/own_binaries.h"
#include "library/patch/prologue.h"
#include "library/patch/references.h"
#include "library/patch/stripped.h"
#include "library/patch/threads.h"

#if defined(__x86_64__)
#include <cpuid.h>

enum { kLine = 64, kPage = 4096, kUsesAtOnce = 1024, kStreak = 3 };

struct Stub {
  unsigned char code[28];
  int32_t function;  // from here
};

static struct Code {
  struct link_map* object;  // null once it is closed
  uintptr_t start;
  uintptr_t end;
} g_code[kMostBinaries];
static bool g_on;
static const char* g_root_of_cases;
static struct Function* g_entered;  // the last, since the jumps were put back
static struct Function* g_resting;
static uint64_t g_registration;
static bool g_in_case;
static bool* g_quick;  // on a page that a fork finds empty
static void (*g_on_fork)(void);
static void (*g_on_load)(struct link_map*, const char*);
static bool g_protected;
static const char* const* g_wrapped_symbols;
static AroundFunction g_around;
static struct Function* g_wrapped;
static size_t g_wrapped_index;

// What runs before the vector registers are saved.
#define QUICK __attribute__((target("general-regs-only")))

QUICK static struct Function* function_of(uintptr_t stub) {
  return (struct Function*)(stub + ((const struct Stub*)stub)->function);
}

// Replaces the first five bytes, which lie in one line of the cache, and keeps their neighbours.
QUICK static void swap_entry(unsigned char* entry, const unsigned char* bytes) {
  const uintptr_t in_line = (uintptr_t)entry % kLine;
  const size_t skipped = in_line > kLine - 8 ? in_line - (kLine - 8) : 0;
  uint64_t* word = (uint64_t*)(entry - skipped);
  uint64_t five = 0;
  for (size_t i = 0; i < kJump; ++i) five |= (uint64_t)bytes[i] << 8 * (i + skipped);
  const uint64_t neighbours = ~((((uint64_t)1 << 8U * kJump) - 1) << 8 * skipped);
  uint64_t before = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &before, (before & neighbours) | five, false,
                                      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
    continue;
}

static void store_entry(unsigned char* entry, const unsigned char* bytes) {
  // The job may have protected the page again. Only a runner of cases is told if it does.
  if (g_quick == NULL || g_protected)
    mprotect(entry - (uintptr_t)entry % kPage, kPage, PROT_READ | PROT_WRITE | PROT_EXEC);
  swap_entry(entry, bytes);
}

static void write_branch(unsigned char* out, unsigned char opcode, const void* from,
                         const void* to) {
  const int32_t distance = (int32_t)((intptr_t)to - (intptr_t)from - kJump);
  out[0] = opcode;
  memcpy(out + 1, &distance, sizeof distance);
}

static void arm(struct Function* function) {
  unsigned char jump[kJump];
  write_branch(jump, 0xE9, function->entry, function->stub);
  __atomic_store_n(&function->entered, false, __ATOMIC_RELEASE);
  if (!function->moved) store_entry(function->entry, jump);
}

static void report(struct Function* function, bool for_all_tests) {
  const char kind = (char)(kRecordEntry | (for_all_tests ? kForAllTests : 0));
  for (; function != NULL; function = function->alias) {
    if (g_registration != 0 && !g_in_case && whittle_starts_up(function->name)) {
      log_record(kind, WHITTLE_START_UP, function->path);
      log_record_in(g_registration, kRecordEntry, function->name, function->path);
    } else if (g_in_case && *g_quick && !for_all_tests && is_main_thread()) {
      function->hash = log_unused(kind, function->name, function->path);
    } else {
      log_record(kind, function->name, function->path);
      if (g_in_case) function->hash = log_hash(kRecordEntry, function->name, function->path);
    }
  }
}

QUICK static void push_entered(struct Function* function) {
  function->entered_before = __atomic_load_n(&g_entered, __ATOMIC_ACQUIRE);
  while (!__atomic_compare_exchange_n(&g_entered, &function->entered_before, function, false,
                                      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    continue;
}

QUICK static void add_entered(struct Function* function) {
  if (!__atomic_exchange_n(&function->entered, true, __ATOMIC_ACQ_REL)) push_entered(function);
}

// A case enters thousands of functions that earlier ones did. Their uses are logged at its end.
QUICK __attribute__((used)) static bool entered_again(uintptr_t from) {
  struct Function* function = function_of(from - 10);
  uintptr_t thread = 0;
  __asm__("mov %%fs:0, %0" : "=r"(thread));
  if (g_quick == NULL || !*g_quick || g_protected || thread != g_main_thread ||
      !(function->serves_all || (g_in_case && function->hash != 0)))
    return false;
  if (!function->moved) swap_entry(function->entry, function->original);
  add_entered(function);
  return true;
}

__attribute__((used)) static void entered(uintptr_t from) {
  struct Function* function = function_of(from - 10);
  if (g_log->per_test != 0 && !is_main_thread()) note_worker();
  if (g_quick != NULL && !*g_quick) g_on_fork();
  const bool in_case = g_in_case;
  report(function, false);
  if (g_quick != NULL && !in_case) function->serves_all = true;
  if (!function->moved) store_entry(function->entry, function->original);
  add_entered(function);
}

// Keeps every register, since a caller may know which ones its callee leaves alone.
void whittle_detour(void);
__asm__(
    ".pushsection .text\n.hidden whittle_detour\n.type whittle_detour, @function\nwhittle_detour:\n"
    "push %rbp; mov %rsp, %rbp; pushf\n"
    "push %rax; push %rcx; push %rdx; push %rsi; push %rdi; push %r8; push %r9; push %r10; push "
    "%r11\n"
    "sub $2688, %rsp; and $-64, %rsp; cld\n"
    "mov 8(%rbp), %rdi; call entered_again; test %al, %al; jnz 1f\n"
    "lea 512(%rsp), %rdi; mov $8, %ecx; xor %eax, %eax; rep stosq\n"
    "mov $0xe7, %eax; xor %edx, %edx; xsave (%rsp)\n"
    "mov 8(%rbp), %rdi; call entered\n"
    "mov $0xe7, %eax; xor %edx, %edx; xrstor (%rsp)\n"
    "1: lea -80(%rbp), %rsp\n"
    "pop %r11; pop %r10; pop %r9; pop %r8; pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %rax\n"
    "popf; pop %rbp; ret\n.popsection\n");

static uintptr_t call_wrapped(uintptr_t a, uintptr_t b, uintptr_t c) {
  if (g_wrapped->moved) return ((WrappedFunction)(uintptr_t)(g_wrapped->stub->code + 9))(a, b, c);
  store_entry(g_wrapped->entry, g_wrapped->original);
  const uintptr_t result = ((WrappedFunction)(uintptr_t)g_wrapped->entry)(a, b, c);
  arm(g_wrapped);
  return result;
}

static uintptr_t wrapped_entered(uintptr_t a, uintptr_t b, uintptr_t c) {
  return g_around(call_wrapped, g_wrapped_index, (uintptr_t[]){a, b, c});
}

void wrap_function(const char* const* symbols, AroundFunction around) {
  g_wrapped_symbols = symbols;
  g_around = around;
}

static void write_far_jump(unsigned char* out, uintptr_t to) {
  static const unsigned char kThroughNextWord[] = {0xFF, 0x25, 0, 0, 0, 0};
  memcpy(mempcpy(out, kThroughNextWord, sizeof kThroughNextWord), &to, sizeof to);
}

// The stub steps over the bytes below the stack, which code that was jumped to may still need.
// Returns the next free stub.
static struct Stub* write_stub(struct Function* function, struct Stub* stub,
                               const struct Stub* gate, size_t moved) {
  static const unsigned char kDown[] = {0x48, 0x8D, 0x64, 0x24, 0x80};
  static const unsigned char kUp[] = {0x48, 0x8D, 0xA4, 0x24, 0x80, 0, 0, 0};
  unsigned char* resume = function->entry;
  function->stub = stub;
  function->moved = moved > 0;
  if (moved > 0) {
    // cmpb $0, entered(%rip); je the next stub; the moved instructions; jmp back
    unsigned char* code = stub->code;
    stub->function = (int32_t)((char*)function - (char*)stub);
    ++stub;
    code[0] = 0x80;
    write_branch(code + 1, 0x3D, code + 2, &function->entered);
    code[6] = 0;
    code[7] = 0x74;
    code[8] = sizeof *stub - 9;
    move_instructions(resume = code + 9, function->entry, moved);
    write_branch(resume + moved, 0xE9, resume + moved, function->entry + moved);
  }
  stub->function = (int32_t)((char*)function - (char*)stub);
  memcpy(stub->code, kDown, sizeof kDown);
  write_branch(stub->code + 5, 0xE8, stub->code + 5, gate);
  memcpy(stub->code + 10, kUp, sizeof kUp);
  write_branch(stub->code + 18, 0xE9, stub->code + 18, resume);
  for (size_t i = 0; g_around != NULL && g_wrapped == NULL && g_wrapped_symbols[i] != NULL; ++i) {
    if (strcmp(function->name, g_wrapped_symbols[i]) != 0) continue;
    report(g_wrapped = function, true);
    g_wrapped_index = i;
    write_far_jump(stub->code, (uintptr_t)wrapped_entered);
  }
  write_branch(function->entry, 0xE9, function->entry, function->stub);
  return stub + 1;
}

static bool is_function(const struct SymbolTable* table, const ElfW(Sym) * symbol) {
  const int type = ELF64_ST_TYPE(symbol->st_info);
  return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF &&
         symbol->st_value >= table->start && symbol->st_value < table->end &&
         symbol->st_name < table->names_size;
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

// No one store can replace such bytes. An unoptimised build does not align its functions.
static bool spans_two_lines(const ElfW(Sym) * symbol) {
  return symbol->st_value % kLine > kLine - kJump;
}

// `starts` has a bit for each byte of code at which a function starts.
static bool has_room(const struct SymbolTable* table, const ElfW(Sym) * symbol,
                     const unsigned char* entry, const unsigned char* starts) {
  if (symbol->st_value + kJump > table->end) return false;
  for (uintptr_t at = symbol->st_value - table->start + 1;
       at < symbol->st_value - table->start + kJump; ++at) {
    if ((starts[at / 8] >> at % 8 & 1U) != 0) return false;
  }
  static const unsigned char kPadding[] = {0x66, 0x0f, 0x90, 0xcc};
  return symbol->st_size >= kJump ||
         (symbol->st_size > 0 && memchr(kPadding, entry[symbol->st_size], sizeof kPadding) != NULL);
}

static void never_watch(struct Function* function) {
  function->serves_all = function->stays_entered = true;
  if (g_quick != NULL && function->size > kJump) add_entered(function);
}

static bool is_body(const char* name) {
  if (starts_with(name, "_ZZ")) return false;  // it lies inside another function
  const char* part = whittle_numbered_part(name);
  return part != NULL ? starts_with(name, "_ZL") && part < name + 10
                      : ends_with(name, "_Test8TestBodyEv");
}

static void add_address(struct Function* function, uintptr_t address) {
  char name[4096] = "";
  if (!append(name, sizeof name - 32, function->name)) return;
  append(name, sizeof name, WHITTLE_ADDRESS_MARK);
  append_hex(name, sizeof name, address, 8);
  const char* kept = keep_string(name);
  if (kept != NULL) function->name = kept;
}

static void patch(const struct SymbolTable* table, uintptr_t base, struct Stub* stubs,
                  struct Function* functions, const char* names, const char* path,
                  unsigned char* starts) {
  enum { kMostMoved = sizeof stubs->code - 9 - kJump };
  for (size_t i = 0; i < table->count; ++i) {
    const uintptr_t at = table->symbols[i].st_value - table->start;
    if (is_function(table, &table->symbols[i])) starts[at / 8] |= 1U << at % 8;
  }
  write_far_jump(stubs->code, (uintptr_t)whittle_detour);
  struct Stub* next = stubs + 1;
  for (size_t i = 0; i < table->count; ++i) {
    const ElfW(Sym)* symbol = &table->symbols[i];
    if (!is_function(table, symbol)) continue;
    unsigned char* entry = (unsigned char*)(base + symbol->st_value);
    const size_t left = table->end - symbol->st_value;
    struct Function* function = functions++;
    *function = (struct Function){.entry = entry,
                                  .name = names + symbol->st_name,
                                  .path = path,
                                  .size = symbol->st_size < left ? symbol->st_size : left};
    function->is_body = is_body(function->name);
    if (whittle_numbered_part(function->name) != NULL) add_address(function, symbol->st_value);
    memcpy(function->original, entry, left < kJump ? left : kJump);
    const char* suffix = strstr(function->name, ".cold");
    if (suffix != NULL) {
      if (g_quick != NULL && !add_cold_part(function, (size_t)(suffix - function->name)))
        never_watch(function);
      continue;
    }
    int32_t distance = 0;
    memcpy(&distance, function->original + 1, sizeof distance);
    const struct Stub* first = (const struct Stub*)(entry + kJump + distance);
    const size_t moved = spans_two_lines(symbol) ? movable_length(entry, function->size, kJump) : 0;
    if (entry[0] == 0xE9 && first > stubs && first < next) {
      function->alias = function_of((uintptr_t)first)->alias;
      function_of((uintptr_t)first)->alias = function;
    } else if (may_patch(table, symbol) && has_room(table, symbol, entry, starts) &&
               (!spans_two_lines(symbol) || (moved > 0 && moved <= kMostMoved))) {
      next = write_stub(function, next, stubs, moved);
    } else {
      report(function, is_runner());
      never_watch(function);
    }
  }
}

static bool watch(struct link_map* object, const struct MappedElf* elf,
                  const struct SymbolTable* table, const char* path) {
  static size_t watched;
  size_t functions = 0;
  size_t stubs = 1;
  for (size_t i = 0; i < table->count; ++i) {
    if (!is_function(table, &table->symbols[i])) continue;
    ++functions;
    stubs += spans_two_lines(&table->symbols[i]) ? 2 : 1;
  }
  const size_t stubs_size = (stubs * sizeof(struct Stub) / kPage + 1) * kPage;
  const size_t size =
      stubs_size + functions * sizeof(struct Function) + (table->end - table->start) / 8 + 2;
  const uintptr_t first_page = (object->l_addr + table->start) & ~(uintptr_t)(kPage - 1);
  const size_t code_size = object->l_addr + table->end - first_page;
  if (functions >= kMostFunctions || code_size + size > 1U << 29U || watched == kMostBinaries ||
      (path = keep_string(path)) == NULL)
    return false;
  char* memory = map_near(first_page, size);
  if (memory == NULL) return false;
  if (mprotect((void*)first_page, code_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0 ||
      (g_log->per_test != 0 && !add_variables(object, elf, table))) {
    munmap(memory, size);
    return false;
  }
  g_code[watched++] = (struct Code){object, first_page, first_page + code_size};
  struct Function* first = (struct Function*)(memory + stubs_size);
  patch(table, object->l_addr, (struct Stub*)memory, first, table->names, path,
        (unsigned char*)(first + functions));
  return true;
}

void patches_start(char** environment) {
  unsigned features[4] = {0};
  __cpuid(1, features[0], features[1], features[2], features[3]);
  const char* runner = value_in(environment, WHITTLE_RUNNER_VARIABLE "=");
  g_main_thread = this_thread();
  g_on = (features[2] & bit_OSXSAVE) != 0 &&
         own_binaries_start(environment, g_root_of_cases != NULL ? g_root_of_cases : g_log->root,
                            g_registration != 0 || (runner != NULL && in_test_scope()));
}

// The loader would write into code that we have moved.
static bool relocates_code(const struct link_map* object) {
  return dynamic_entry(object, DT_TEXTREL) != NULL || has_dynamic_flag(object, DF_TEXTREL);
}

void patch_functions(struct link_map* object, const char* path) {
  if (g_on_load != NULL) g_on_load(object, path);
  // Another process of the job may have watched it.
  if (!g_on || !is_own_binary(path)) {
    if (g_log->root[0] != '\0')
      log_record((char)(kRecordEntry | (is_runner() ? kForAllTests : 0)), "?", path);
    return;
  }
  const struct MappedElf elf = map_elf(path);
  struct SymbolTable table = {0};
  const bool watched = !relocates_code(object) &&
                       (read_symbol_table(&elf, &table) ||
                        (!is_likely_a_tool(path) && infer_symbol_table(&elf, &table))) &&
                       watch(object, &elf, &table, path);
  if (watched && !table.inferred) {
    keep_only_names(&elf, &table);
  } else {
    unmap_elf(&elf);
  }
  log_record((char)(kRecordEntry | (is_runner() ? kForAllTests : 0)),
             !watched         ? "?"
             : table.inferred ? WHITTLE_NO_ADDRESS
                              : "*",
             path);
}

// They are never armed again, so they count for all tests from now on.
static void give_up_entered(void) {
  for (struct Function* function = __atomic_exchange_n(&g_entered, NULL, __ATOMIC_ACQ_REL);
       runs_several_tests() && function != NULL; function = function->entered_before)
    report(function, true);
}

void patches_object_closed(struct link_map* object) {
  struct Code* closed = NULL;
  for (struct Code* each = g_code; each < g_code + kMostBinaries; ++each) {
    if (each->object == object) closed = each;
  }
  if (closed == NULL) return;
  closed->object = NULL;
  remove_variables(object);
  if (g_quick == NULL) return give_up_entered();
  wake_boilerplate();
  for (struct Function* function = g_entered; function != NULL;
       function = function->entered_before) {
    if ((uintptr_t)function->entry - closed->start >= closed->end - closed->start) continue;
    function->stays_entered = true;
    function->size = 0;
    function->references = NULL;
  }
  *closed = (struct Code){0};
}

// Their frames may be on the stack, so they are not armed again before the test interval's end.
void patches_in_new_scope(void) {
  for (struct Function* function = __atomic_load_n(&g_entered, __ATOMIC_ACQUIRE);
       current_scope() != 0 && function != NULL; function = function->entered_before)
    report(function, false);
}

// What changed a variable of the project's may be needed by any later test.
void patches_end_test_interval(void) {
  static uint64_t last;
  static size_t binaries;
  if (__atomic_load_n(&g_entered, __ATOMIC_ACQUIRE) == NULL && binaries == g_binary_count) return;
  binaries = g_binary_count;
  const uint64_t state = state_of_variables();
  if (state != last || !arm_entered(kAfterCase)) give_up_entered();
  last = state;
}

bool watch_by_case(const char* root, void (*on_load)(struct link_map*, const char*),
                   void (*on_fork)(void)) {
  bool* quick = NULL;
  if (lazily((void**)&quick, kPage) == NULL) return false;
  // Without this, any function may be a fork's.
  *quick = madvise(quick, kPage, MADV_WIPEONFORK) == 0;
  g_quick = quick;
  g_root_of_cases = root;
  g_on_load = on_load;
  g_on_fork = on_fork;
  return true;
}

void set_scope_of_registration(uint64_t scope) { g_registration = scope; }

void set_in_case(bool in_case) { g_in_case = in_case; }

void note_protected(uintptr_t start, size_t size) {
  for (const struct Code* code = g_code; code < g_code + kMostBinaries; ++code)
    g_protected |= start < code->end && start + size > code->start;
}

// A frame of it could return into the middle of the jump.
static bool calls_at_once(const struct Function* function) {
  for (size_t at = 0; at + 2 < kJump && !function->moved; ++at) {
    if (function->original[at] == 0xFF && (function->original[at + 1] & 0x38U) == 0x10) return true;
  }
  return false;
}

bool arm_entered(enum Moment moment) {
  const bool idle = other_threads_are_idle();
  if (!idle && (moment != kAfterCase || g_quick == NULL)) return false;
  struct Function* function = __atomic_exchange_n(&g_entered, NULL, __ATOMIC_ACQ_REL);
  for (struct Function* next = NULL; function != NULL; function = next) {
    next = function->entered_before;
    const bool may_be_running = moment != kAfterCase && calls_at_once(function);
    function->stays_entered |= may_be_running && moment == kBeforeCase;
    if (function->stays_entered || may_be_running || !(idle || function->is_body)) {
      push_entered(function);
    } else {
      arm(function);
    }
  }
  return idle;
}

static uint64_t g_uses[kUsesAtOnce];
static size_t g_use_count;

static void log_added_uses(void) {
  log_uses_of(g_uses, g_use_count);
  g_use_count = 0;
}

static void add_use(const struct Function* function) {
  for (const struct Function* name = function; name != NULL && !function->serves_all;
       name = name->alias) {
    g_uses[g_use_count++] =
        name->hash != 0 ? name->hash : log_hash(kRecordEntry, name->name, name->path);
    if (g_use_count == kUsesAtOnce) log_added_uses();
  }
}

void count_entered(void (*reach)(struct Variable*)) {
  for (struct Function* function = __atomic_load_n(&g_entered, __ATOMIC_ACQUIRE); function != NULL;
       function = function->entered_before) {
    for (struct Variable** variable = references_of(function); *variable != NULL; ++variable)
      reach(*variable);
    add_use(function);
  }
  log_added_uses();
}

// A template of the standard library or the framework. One with a lambda has the project's code.
static bool is_boilerplate(const char* name) {
  return starts_with(name, "_Z") && strstr(name, "Ul") == NULL &&
         is_one_of(name + strspn(name, "_ZNK"),
                   "St* Sa* 9__gnu_cxx* 11__gnu_debug* 7testing* 5Catch*");
}

void rest_boilerplate(void) {
  static uint32_t cases;
  ++cases;
  struct Function* function = __atomic_exchange_n(&g_entered, NULL, __ATOMIC_ACQ_REL);
  for (struct Function* next = NULL; function != NULL; function = next) {
    next = function->entered_before;
    if (function->last_case + 1 != cases) function->streak = 0;
    function->last_case = cases;
    if (function->streak > kStreak || ++function->streak != kStreak || function->stays_entered ||
        *references_of(function) != NULL || !is_boilerplate(function->name)) {
      push_entered(function);
      continue;
    }
    add_use(function);
    function->entered_before = g_resting;
    g_resting = function;
  }
  log_added_uses();
}

void wake_boilerplate(void) {
  while (g_resting != NULL) {
    struct Function* function = g_resting;
    g_resting = function->entered_before;
    function->streak = 0;
    push_entered(function);
  }
}

bool caller_dropped_its_arguments(const void* return_address, unsigned char* slot) {
  for (const struct Function* function = __atomic_load_n(&g_entered, __ATOMIC_ACQUIRE);
       function != NULL; function = function->entered_before) {
    if ((uintptr_t)return_address - (uintptr_t)function->entry < function->size)
      return drops_its_arguments(function->entry, function->original, function->size,
                                 return_address, slot);
  }
  return false;
}
#else
void patches_start(char** environment) { (void)environment; }
void patch_functions(struct link_map* object, const char* path) { (void)object, (void)path; }
void patches_object_closed(struct link_map* object) { (void)object; }
void wrap_function(const char* const* symbols, AroundFunction around) {
  (void)symbols, (void)around;
}
void patches_in_new_scope(void) {}
void patches_end_test_interval(void) {}
bool watch_by_case(const char* root, void (*on_load)(struct link_map*, const char*),
                   void (*on_fork)(void)) {
  return (void)root, (void)on_load, (void)on_fork, false;
}
void set_scope_of_registration(uint64_t scope) { (void)scope; }
void set_in_case(bool in_case) { (void)in_case; }
void note_protected(uintptr_t start, size_t size) { (void)start, (void)size; }
bool arm_entered(enum Moment moment) { return (void)moment, false; }
void count_entered(void (*reach)(struct Variable*)) { (void)reach; }
void rest_boilerplate(void) {}
void wake_boilerplate(void) {}
bool caller_dropped_its_arguments(const void* return_address, unsigned char* slot) {
  return (void)return_address, *slot = 0, false;
}
#endif

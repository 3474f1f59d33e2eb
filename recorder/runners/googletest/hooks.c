// GoogleTest runs each test by a call of testing::TestInfo::Run(), so that is wrapped.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "library/base/elf.h"
#include "library/base/environment.h"
#include "library/base/text.h"
#include "library/log/scopes.h"
#include "library/patch/function_patch.h"
#include "library/runners/runners.h"
#include "log_layout.h"

#define RUN_SYMBOL "_ZN7testing8TestInfo3RunEv"

// With libstdc++, in which the layout of a test's names is known.
static bool is_googletest(const char* path) {
  static const char kRun[] = "\0" RUN_SYMBOL;
  char real[PATH_MAX];
  if (realpath(path, real) == NULL || starts_with(real, "/usr/") || starts_with(real, "/opt/"))
    return false;
  const struct MappedElf elf = map_elf(real);
  size_t count = 0;
  const ElfW(Shdr)* sections = sections_of(&elf, &count);
  bool found = false;
  for (size_t i = 0; i < count; ++i) {
    const ElfW(Shdr)* names = &sections[i];
    const void* start = elf_bytes(&elf, names->sh_offset, names->sh_size);
    if (names->sh_type != SHT_STRTAB || (names->sh_flags & SHF_ALLOC) != 0 || start == NULL)
      continue;
    found = found || (memmem(start, names->sh_size, kRun, sizeof kRun) != NULL &&
                      memmem(start, names->sh_size, "St7__cxx11", 10) != NULL);
  }
  unmap_elf(&elf);
  return found;
}

// A test that changes a variable of the project's may be needed by any later one.
static void run_case(void (*run)(void*), void* test) {
  const char* const* names = test;  // two std::string, of four words each
  const uint64_t hash = whittle_add_word(whittle_add_word(0, names[0]), names[4]);
  const uint64_t scope = scope_of_test(hash);
  const uint64_t state = scope != 0 ? native_state() + state_of_process() : 0;
  patch_entered_again(false);
  set_scope(scope);
  run(test);
  set_scope(0);
  patch_entered_again(scope != 0);
  if (scope != 0 && native_state() + state_of_process() != state) note_state_left(hash);
}

static bool start(char** argv) {
  (void)argv;
  become_native_runner();
  wrap_function(RUN_SYMBOL, run_case);
  return true;
}

const struct RunnerHooks googletest_hooks = {is_googletest, start, NULL};

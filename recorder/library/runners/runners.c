#include "library/runners/runners.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/elf.h"
#include "library/base/environment.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/entries.h"
#include "log_layout.h"

static bool g_ctest;

static void run_googletest_case(void (*run)(void*), void* test);

void runners_start(int argc, char** argv, char** environment) {
  const char* runner = value_in(environment, WHITTLE_RUNNER_VARIABLE "=");
  if (runner == NULL || argc == 0 || value_in(environment, WHITTLE_SCOPE_VARIABLE "=") != NULL)
    return;
  g_ctest = strcmp(runner, "ctest") == 0 && strcmp(name_of(argv[0]), "ctest") == 0;
  if (strcmp(runner, "gtest") != 0) return;
  become_native_runner();
  entries_wrap("_ZN7testing8TestInfo3RunEv", run_googletest_case);
}

bool is_ctest(void) { return g_ctest; }

// With libstdc++, in which the layout of a test's names is known.
static bool is_googletest(const char* path) {
  static const char kRun[] = "\0_ZN7testing8TestInfo3RunEv";
  char real[PATH_MAX];
  if (realpath(path, real) == NULL || starts_with(real, "/usr/") || starts_with(real, "/opt/"))
    return false;
  const struct Image image = map_image(real);
  size_t count = 0;
  const ElfW(Shdr)* sections = sections_of(&image, &count);
  bool found = false;
  for (size_t i = 0; i < count; ++i) {
    const ElfW(Shdr)* names = &sections[i];
    const void* start = image_bytes(&image, names->sh_offset, names->sh_size);
    if (names->sh_type != SHT_STRTAB || (names->sh_flags & SHF_ALLOC) != 0 || start == NULL)
      continue;
    found = found || (memmem(start, names->sh_size, kRun, sizeof kRun) != NULL &&
                      memmem(start, names->sh_size, "St7__cxx11", 10) != NULL);
  }
  unmap_image(&image);
  return found;
}

const char* runner_flag(const char* path, char* const* environment) {
  if (g_log->per_test == 0 || current_scope() != 0 || is_runner() ||
      value_in(environment, WHITTLE_RUNNER_VARIABLE "=") != NULL)
    return NULL;
  return strcmp(name_of(path), "ctest") == 0 ? "--ctest" : is_googletest(path) ? "--gtest" : NULL;
}

// `out` has room for PATH_MAX bytes.
static void path_of_test(uint64_t scope, const char* suffix, char* out) {
  out[0] = '\0';
  append(out, PATH_MAX, g_folder);
  append(out, PATH_MAX, "/");
  append_number(out, PATH_MAX, scope);
  append(out, PATH_MAX, suffix);
}

// 0 unless the test is listed.
static uint64_t scope_of_test(uint64_t hash) {
  char path[PATH_MAX];
  path_of_test(whittle_test_scope(hash), "", path);
  return access(path, F_OK) == 0 ? whittle_test_scope(hash) | 1U : 0;
}

uint64_t scope_for_program(char* const* argv) {
  if (!g_ctest) return scope_for_child();
  uint64_t hash = 0;
  for (; argv != NULL && *argv != NULL; ++argv)
    hash = hash * 31 + whittle_checksum(*argv, strlen(*argv));
  return scope_of_test(hash);
}

// A test that changes a variable of the project's may be needed by any later one.
static void run_googletest_case(void (*run)(void*), void* test) {
  const char* const* names = test;  // two std::string, of four words each
  const uint64_t scope = scope_of_test(whittle_checksum(names[0], strlen(names[0])) * 31 +
                                       whittle_checksum(names[4], strlen(names[4])));
  const uint64_t state = scope != 0 ? native_state() + state_of_process() : 0;
  watch_entries_again(false);
  set_scope(scope);
  run(test);
  set_scope(0);
  watch_entries_again(scope != 0);
  if (scope == 0 || native_state() + state_of_process() == state) return;
  char path[PATH_MAX];
  path_of_test(scope - 1, ".leaves", path);
  close(open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0666));
}

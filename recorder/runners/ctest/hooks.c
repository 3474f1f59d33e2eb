// Each of ctest's tests is a process, which is known by its command.
#include <string.h>

#include "library/base/text.h"
#include "library/runners/runners.h"
#include "log_layout.h"

static bool is_ctest(const char* path) { return strcmp(name_of(path), "ctest") == 0; }

static bool start(char** argv) { return is_ctest(argv[0]); }

static uint64_t hash_of_command(char* const* argv) {
  uint64_t hash = 0;
  for (; argv != NULL && *argv != NULL; ++argv) hash = whittle_add_word(hash, *argv);
  return hash;
}

const struct RunnerHooks ctest_hooks = {is_ctest, start, hash_of_command};

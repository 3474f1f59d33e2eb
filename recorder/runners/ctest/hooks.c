// Each of ctest's tests is a process, which is known by its command.
#include <string.h>

#include "library/base/environment.h"
#include "library/base/text.h"
#include "library/runners/runners.h"
#include "log_layout.h"

static bool is_ctest(const char* path) { return strcmp(name_of(path), "ctest") == 0; }

static bool start(char** argv, const char* run, uint64_t scope) {
  (void)run;
  return scope == 0 && is_ctest(argv[0]);
}

static uint64_t hash_of_command(char* const* argv) {
  uint64_t hash = 0;
  for (; argv != NULL && *argv != NULL; ++argv) hash = whittle_add_word(hash, *argv);
  // ctest sets a test's environment in its own. GoogleTest's shards differ in nothing else.
  const char* shard = job_variable("GTEST_SHARD_INDEX=");
  return shard != NULL ? whittle_add_word(hash, shard) : hash;
}

const struct RunnerHooks ctest_hooks = {is_ctest, start, hash_of_command, NULL};

#include "library/runners/runners.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "log_layout.h"

#define RUNNER(folder, name) extern const struct RunnerHooks folder##_hooks;
#include "runners/runners.def"
#undef RUNNER

static const struct {
  const char* name;
  const char* flag;
  const struct RunnerHooks* hooks;
} kRunners[] = {
#define RUNNER(folder, name) {name, "--" name, &folder##_hooks},
#include "runners/runners.def"
};
enum { kRunnerCount = sizeof kRunners / sizeof *kRunners };

static const struct RunnerHooks* g_hooks;  // of the runner that this process is

void runners_start(int argc, char** argv, char** environment) {
  const char* name = value_in(environment, WHITTLE_RUNNER_VARIABLE "=");
  if (name == NULL || argc == 0 || value_in(environment, WHITTLE_SCOPE_VARIABLE "=") != NULL)
    return;
  for (size_t i = 0; i < kRunnerCount; ++i) {
    if (strcmp(name, kRunners[i].name) == 0 && kRunners[i].hooks->start(argv))
      g_hooks = kRunners[i].hooks;
  }
}

bool starts_tests_as_programs(void) { return g_hooks != NULL && g_hooks->hash_of_command != NULL; }

const char* runner_flag(const char* path, char* const* environment) {
  if (g_log->per_test == 0 || current_scope() != 0 || is_runner() ||
      value_in(environment, WHITTLE_RUNNER_VARIABLE "=") != NULL)
    return NULL;
  for (size_t i = 0; i < kRunnerCount; ++i) {
    if (kRunners[i].hooks->is_program(path)) return kRunners[i].flag;
  }
  return NULL;
}

// `out` has room for PATH_MAX bytes.
static void path_of_test(uint64_t scope, const char* suffix, char* out) {
  out[0] = '\0';
  append(out, PATH_MAX, g_folder);
  append(out, PATH_MAX, "/");
  append_number(out, PATH_MAX, scope);
  append(out, PATH_MAX, suffix);
}

uint64_t scope_of_test(uint64_t hash) {
  char path[PATH_MAX];
  path_of_test(whittle_test_scope(hash), "", path);
  return access(path, F_OK) == 0 ? whittle_test_scope(hash) | 1U : 0;
}

void note_state_left(uint64_t hash) {
  char path[PATH_MAX];
  path_of_test(whittle_test_scope(hash), WHITTLE_LEAVES_SUFFIX, path);
  close(open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0666));
}

uint64_t scope_for_program(char* const* argv) {
  return starts_tests_as_programs() ? scope_of_test(g_hooks->hash_of_command(argv))
                                    : scope_for_child();
}

#include "library/runners/runners.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "case_table.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/function_patch.h"
#include "library/runners/cases.h"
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

static char g_run[PATH_MAX];

void runners_start(int argc, char** argv, char** environment) {
  const char* name = value_in(environment, WHITTLE_RUNNER_VARIABLE "=");
  const char* run = value_in(environment, WHITTLE_RUN_VARIABLE "=");
  if (name == NULL || argc == 0 || run == NULL || !append(g_run, sizeof g_run, run)) return;
  const char* given = value_in(environment, WHITTLE_SCOPE_VARIABLE "=");
  const uint64_t scope = given != NULL ? strtoull(given, NULL, 10) : 0;
  for (size_t i = 0; i < kRunnerCount; ++i) {
    const struct RunnerHooks* hooks = kRunners[i].hooks;
    if (strcmp(name, kRunners[i].name) == 0 && hooks->start(argv, g_run, scope)) g_hooks = hooks;
    if (scope != 0 && hooks->runs_one_case != NULL && hooks->runs_one_case(argv))
      set_scope_of_registration(scope_of_registration(scope));
  }
}

bool starts_tests_as_programs(void) { return g_hooks != NULL && g_hooks->hash_of_command != NULL; }

static bool exists(const char* start, const char* separator, uint64_t number) {
  char path[PATH_MAX] = "";
  append(path, sizeof path, start);
  append(path, sizeof path, separator);
  append_number(path, sizeof path, number);
  return access(path, F_OK) == 0;
}

const char* runner_flag(const char* path, char* const* environment) {
  if (g_log->per_test == 0 || is_runner()) return NULL;
  const char* scope = value_in(environment, WHITTLE_SCOPE_VARIABLE "=");
  const bool nested = starts_tests_as_programs();
  if (nested ? scope == NULL || !exists(g_run, ".", strtoull(scope, NULL, 10))
             : current_scope() != 0 || value_in(environment, WHITTLE_RUNNER_VARIABLE "=") != NULL)
    return NULL;
  for (size_t i = 0; i < kRunnerCount; ++i) {
    if (!(nested && kRunners[i].hooks->hash_of_command != NULL) &&
        kRunners[i].hooks->is_program(path))
      return kRunners[i].flag;
  }
  return NULL;
}

// It is 0 unless the test is listed.
static uint64_t scope_of_test(uint64_t hash) {
  return exists(g_folder, "/", whittle_test_scope(hash)) ? whittle_test_scope(hash) | 1U : 0;
}

uint64_t scope_for_program(char* const* argv) {
  return starts_tests_as_programs() ? scope_of_test(g_hooks->hash_of_command(argv))
                                    : scope_for_child();
}

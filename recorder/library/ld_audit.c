// The library that LD_AUDIT loads into every process of a recorded job. This file has the entry
// points that the dynamic linker calls, and starts the other parts.
//
// When the dynamic linker has mapped libc or a GPU runtime, and before anything binds to it, the
// entries of its symbol table are pointed at hooks. That one edit catches linked calls, taken
// addresses, -fno-plt and dlsym alike, exports no symbol, and leaves LD_PRELOAD to the job.
//
// Hooks run on the job's threads, in signal handlers and after vfork, against a second copy of
// libc. So they take no lock and use no malloc, stdio or thread-local storage, and they cannot
// disturb errno.
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "library/base/environment.h"
#include "library/base/text.h"
#include "library/hooks/files.h"
#include "library/hooks/gpu.h"
#include "library/hooks/processes.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/function_patch.h"
#include "library/patch/static_tls.h"
#include "library/patch/symbols.h"
#include "library/program/followable.h"
#include "library/program/git.h"
#include "library/program/loaded.h"
#include "library/program/paths.h"
#include "library/program/streams.h"
#include "library/program/test_runs.h"
#include "library/program/tools.h"
#include "library/python/bridge.h"
#include "library/runners/runners.h"
#include "log_layout.h"

#define EXPORTED __attribute__((visibility("default")))

static struct link_map* g_program;
static char** g_argv;
static char** g_first_environment;
static bool g_started;

__attribute__((constructor)) static void start(int argc, char** argv, char** environment) {
  g_argv = argv;
  g_first_environment = environment;
  const char prefix[] = WHITTLE_FOLDER_VARIABLE "=";
  for (; *environment != NULL && g_log == NULL; ++environment) {
    if (strncmp(*environment, prefix, sizeof prefix - 1) == 0 &&
        !log_open(*environment + sizeof prefix - 1))
      return;
  }
  if (g_log == NULL) return;
  runners_start(argc, argv, g_first_environment);
  scopes_start(g_first_environment, only_checks(argc, argv) || starts_tests_as_programs());
  patches_start(g_first_environment);
  streams_start(argc, argv);
  test_runs_start(argc, argv, g_first_environment, starts_tests_as_programs());
  paths_start(argc, argv);
  git_start(argc, argv);
  const struct Tool tool = tools_start(argc, argv, g_first_environment);
  if (tool.output != NULL) note_named(kRecordToolOutput, tool.id, AT_FDCWD, tool.output);
  if (tool.source != NULL) note_named(kRecordCompile, tool.id, AT_FDCWD, tool.source);
}

static void* libc_hook(const char* name, void* real, struct link_map* object) {
  // This one runs at every call of an instrumented build, so it skips the general wrapper.
  if (name[0] == '_' && strcmp(name, "__cyg_profile_func_enter") == 0)
    return (void*)host_function_entered;
  void* hook = file_hook(name, real, object);
  return hook != NULL ? hook : process_hook(name, real, object);
}

static bool is_gpu_runtime(struct link_map* object) {
  static const char* const kOwnSymbols[] = {"cuLaunchKernel",        "cuGetProcAddress",
                                            "cuGetProcAddress_v2",   "hipLaunchKernel",
                                            "hipModuleLaunchKernel", "hipGetProcAddress"};
  for (size_t i = 0; i < sizeof kOwnSymbols / sizeof *kOwnSymbols; ++i) {
    if (find_symbol(object, kOwnSymbols[i]) != NULL) return true;
  }
  return false;
}

static bool find_program(char* path) {
  if (realpath("/proc/self/exe", path) == NULL) return false;
  // The linker can be run by hand, and has then taken its own words off the arguments.
  return !is_one_of(name_of(path), "ld-linux* ld-2.*") || realpath(g_argv[0], path) != NULL;
}

EXPORTED unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED unsigned la_objopen(struct link_map* object, Lmid_t space, uintptr_t* cookie) {
  (void)cookie;
  if (g_log == NULL) return 0;
  const bool is_program = g_program == NULL;
  if (is_program) g_program = object;
  if (!is_program && !g_started) make_room_for_tls(object, g_argv, g_first_environment);
  char path[PATH_MAX];
  if (is_program ? find_program(path) : realpath(object->l_name, path) != NULL) {
    note_path(kRecordLook, AT_FDCWD, is_program ? path : object->l_name);
    note_binary(path);
    host_object_opened(object, path);
    patch_functions(object, path);
  } else if (is_program) {
    log_record(kRecordProblem, NULL, "a process has no /proc, or its program was not found");
  }
  if (is_program) leave_if_without_libc(object, g_argv, g_first_environment);
  if (find_symbol(object, "gnu_get_libc_version") != NULL) {
    // A program that uses `environ` holds the copy that counts.
    char*** environment = find_symbol(g_program, "__environ");
    if (environment == NULL) environment = find_symbol(g_program, "environ");
    if (space == LM_ID_BASE) {
      g_environment = environment != NULL ? environment : find_symbol(object, "__environ");
      followable_start();
      processes_start(g_argv);
    }
    redirect_symbols(object, libc_hook);
  } else if (find_symbol(object, "__cyg_profile_func_enter") != NULL) {
    host_functions_unseen();
  }
  if (is_gpu_runtime(object)) {
    redirect_symbols(object, gpu_hook);
  }
  if (find_symbol(object, "Py_DecodeLocale") != NULL) python_found(object);
  return 0;
}

EXPORTED void la_activity(uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  g_started = g_started || flag == LA_ACT_CONSISTENT;
}

EXPORTED unsigned la_objclose(uintptr_t* cookie) {
  if (g_log == NULL) return 0;
  host_object_closed((struct link_map*)*cookie);
  patches_object_closed((struct link_map*)*cookie);
  return 0;
}

// A library that is looked for in the checkout and is not there yet would change the job too.
EXPORTED char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  (void)flag;
  if (g_log != NULL && strchr(name, '/') != NULL &&
      (name[0] != '/' || strncmp(name, g_log->root, strlen(g_log->root)) == 0)) {
    note_path(kRecordLook, AT_FDCWD, name);
  }
  return (char*)name;
}

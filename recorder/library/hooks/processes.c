#include "library/hooks/processes.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format.h"
#include "library/base/environment.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/wrappers.h"
#include "library/program/clients.h"
#include "library/program/followable.h"
#include "library/program/paths.h"
#include "library/program/tools.h"
#include "library/runners/runners.h"
#include "log_layout.h"

enum { kSearches = 1, kSpawns = 2 };  // a hook's `b`
enum { kOurEntries = 6 };             // with the null at the end

// The text of the entries that differ from one child to the next.
struct Entries {
  char audit[PATH_MAX];
  char scope[48];
};

static char g_folder_entry[PATH_MAX + 32] = WHITTLE_FOLDER_VARIABLE "=";
static struct Site g_execve;
static struct Site g_execvpe;

static bool g_stands_for_client;  // and says by itself what becomes of the programs that it starts

void processes_start(char** argv) {
  append(g_folder_entry, sizeof g_folder_entry, g_folder);
  g_stands_for_client = count_of(argv) > 1 && strcmp(argv[1], WHITTLE_CLIENT_FLAG) == 0 &&
                        strcmp(argv[0], g_log->recorder) == 0;
}

// Copies `given` to `out`, which has room for kOurEntries more, with our variables put back or, for
// a program whose linker would only complain, taken out.
static void environment_for_child(char* const* given, bool loadable, uint64_t scope, char** out,
                                  struct Entries* ours) {
  char* audit = ours->audit;
  const char* theirs = value_in(given, "LD_AUDIT=");
  const bool present = theirs != NULL && strstr(theirs, library_path()) != NULL;
  const bool replace = loadable ? !present : present && strcmp(theirs, library_path()) == 0;
  for (size_t i = 0; given != NULL && given[i] != NULL; ++i) {
    if (!(replace && starts_with(given[i], "LD_AUDIT=")) &&
        !starts_with(given[i], WHITTLE_SCOPE_VARIABLE "="))
      *out++ = given[i];
  }
  if (scope != 0) {
    ours->scope[0] = '\0';
    append(ours->scope, sizeof ours->scope, WHITTLE_SCOPE_VARIABLE "=");
    append_number(ours->scope, sizeof ours->scope, scope);
    *out++ = ours->scope;
  }
  if (replace && loadable) {
    audit[0] = '\0';
    append(audit, PATH_MAX, "LD_AUDIT=");
    if (theirs != NULL && theirs[0] != '\0' && append(audit, PATH_MAX, theirs))
      append(audit, PATH_MAX, ":");
    append(audit, PATH_MAX, library_path());
    *out++ = audit;
  }
  if (value_in(given, WHITTLE_FOLDER_VARIABLE "=") == NULL) *out++ = g_folder_entry;
  if (tool_entry() != NULL && value_in(given, WHITTLE_TOOL_VARIABLE "=") == NULL)
    *out++ = tool_entry();
  *out = NULL;
}

// `environment` has room for it.
static void put_entry(char** environment, char* entry) {
  const size_t name = strcspn(entry, "=") + 1;
  while (*environment != NULL && strncmp(*environment, entry, name) != 0) ++environment;
  if (*environment == NULL) environment[1] = NULL;
  *environment = entry;
}

static void search_path(const char* name, char* out) {
  const char* folders = value_in(*g_environment, "PATH=");
  for (folders = folders != NULL ? folders : "/bin:/usr/bin";; ++folders) {
    const size_t length = strcspn(folders, ":");
    out[0] = '\0';
    if (length < PATH_MAX) strncat(out, folders, length);
    if (append(out, PATH_MAX, length > 0 ? "/" : "./") && append(out, PATH_MAX, name)) {
      note_path(kRecordLook, AT_FDCWD, out);
      if (access(out, X_OK) == 0) return;
    }
    folders += length;
    if (*folders == '\0') return;
  }
}

// Makes a call that starts `program`. Its argument `slot` is the environment.
static Word start_program(const struct Site* site, Word* a, int slot, const char* program,
                          int how) {
  if (g_stands_for_client) return call_real(site, a);
  char path[PATH_MAX] = "";
  if (program != NULL && (how & kSearches) != 0 && strchr(program, '/') == NULL) {
    search_path(program, path);
  } else if (program != NULL) {
    append(path, sizeof path, program);
  }
  note_path(kRecordLook, AT_FDCWD, path);
  bool loadable = true;
  const bool runnable = access(path, X_OK) == 0;
  const bool replaceable = program == (const char*)a[(how & kSpawns) != 0 ? 1 : 0];
  char** argv = (char**)a[slot - 1];
  const enum Client client = runnable ? client_of(path, argv) : kNoClient;
  const bool for_container = client == kClientOfContainers && replaceable && count_of(argv) > 1 &&
                             access(g_log->recorder, X_OK) == 0 &&
                             why_out_of_reach((char**)a[slot]) == NULL;
  const bool followable =
      runnable && !for_container && check_program(path, argv, (char**)a[slot], &loadable);

  char* environment[count_of((char**)a[slot]) + kOurEntries];
  struct Entries ours;
  environment_for_child((char**)a[slot], loadable, scope_for_program(argv), environment, &ours);
  a[slot] = (Word)environment;
  if (client == kClientOfCompiles) put_entry(environment, WHITTLE_CLIENT_ENTRY);
  const char* flag = for_container               ? WHITTLE_CLIENT_FLAG
                     : followable && replaceable ? runner_flag(path, environment)
                                                 : NULL;
  char* wrapped[flag != NULL ? count_of(argv) + 4 : 1];
  if (flag != NULL && argv != NULL && argv[0] != NULL) {
    wrapped[0] = g_log->recorder;
    wrapped[1] = (char*)flag;
    wrapped[2] = path;
    memcpy(wrapped + 3, argv, (count_of(argv) + 1) * sizeof *argv);
    a[(how & kSpawns) != 0 ? 1 : 0] = (Word)g_log->recorder;
    a[slot - 1] = (Word)wrapped;
  }
  const Word result = call_real(site, a);
  // A spawn can enter another folder first.
  if (!runnable && (how & kSpawns) != 0 && (int)result == 0)
    log_record(kRecordUnfollowed, "whittle could not find, and so could not check", path);
  return result;
}

static Word on_exec(const struct Site* site, Word* a) {
  return start_program(site, a, site->hook->a,
                       (const char*)a[(site->hook->b & kSpawns) != 0 ? 1 : 0], site->hook->b);
}

// fexecve(fd, argv, envp) and execveat(fd, path, argv, envp, flags).
static Word on_exec_fd(const struct Site* site, Word* a) {
  const char* name = site->hook->a == 3 ? (const char*)a[1] : "";
  char path[PATH_MAX] = "";
  if (name[0] != '/' && (int)a[0] != AT_FDCWD) {
    path_of_fd((int)a[0], path);
    if (name[0] != '\0') append(path, sizeof path, "/");
  }
  append(path, sizeof path, name);
  return start_program(site, a, site->hook->a, path, 0);
}

static int exec_with(const char* program, char* const* argv, char* const* environment, int how) {
  Word a[kArguments] = {(Word)program, (Word)argv, (Word)environment};
  return (int)start_program(how == kSearches ? &g_execvpe : &g_execve, a, 2, program, how);
}

static Word on_execv(const struct Site* site, Word* a) {
  return (Word)exec_with((const char*)a[0], (char**)a[1], *g_environment, site->hook->b);
}

static int exec_list(const char* program, const char* first, va_list rest, int how,
                     bool with_environment) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = first != NULL ? 1 : 0;
  while (count > 0 && va_arg(counting, char*) != NULL) ++count;
  va_end(counting);
  char* argv[count + 1];
  argv[0] = (char*)first;
  for (size_t i = 1; i <= count; ++i) argv[i] = va_arg(rest, char*);
  return exec_with(program, argv, with_environment ? va_arg(rest, char**) : *g_environment, how);
}

// These take any number of arguments, so the general wrapper cannot serve.
#define DEFINE_LIST_FORM(name, how, with_environment)                          \
  static int name(const char* program, const char* first, ...) {               \
    va_list rest;                                                              \
    va_start(rest, first);                                                     \
    const int result = exec_list(program, first, rest, how, with_environment); \
    va_end(rest);                                                              \
    return result;                                                             \
  }
DEFINE_LIST_FORM(on_execl, 0, false)
DEFINE_LIST_FORM(on_execle, 0, true)
DEFINE_LIST_FORM(on_execlp, kSearches, false)

// system() and popen() start a shell from inside libc, with the process's own environment.
static Word on_shell(const struct Site* site, Word* a) {
  char** own = *g_environment;
  const char* audit = value_in(own, "LD_AUDIT=");
  if (audit == NULL || strstr(audit, library_path()) == NULL || current_scope() != 0 ||
      value_in(own, WHITTLE_FOLDER_VARIABLE "=") == NULL ||
      (tool_entry() != NULL && value_in(own, WHITTLE_TOOL_VARIABLE "=") == NULL)) {
    // Another thread may keep a pointer into the new list, so it is never freed.
    const size_t size = (count_of(own) + kOurEntries) * sizeof(char*);
    char* memory = mmap(NULL, size + sizeof(struct Entries), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) {
      environment_for_child(own, true, scope_for_child(), (char**)memory,
                            (struct Entries*)(memory + size));
      *g_environment = (char**)memory;
    }
  }
  char** used = *g_environment;
  const char* cause = why_out_of_reach(used);
  if (cause != NULL) log_record(kRecordUnfollowed, cause, "/bin/sh");
  const Word result = call_real(site, a);
  if (used != own && *g_environment == used) *g_environment = own;
  return result;
}

static Word on_fork(const struct Site* site, Word* a) {
  const uint64_t scope = scope_for_child();
  const Word result = call_real(site, a);
  if ((int)result == 0) forked_into(scope);
  return result;
}

// A child that only starts a program is often given less stack than the hooks need. GoogleTest's
// death tests give it two pages.
static Word on_clone(const struct Site* site, Word* a) {
  enum { kStackBytes = 64 << 20 };
  const bool outlives_call = (a[2] & (CLONE_VM | CLONE_VFORK)) == CLONE_VM;
  if (outlives_call || a[1] == 0) return call_real(site, a);
  char* stack = mmap(NULL, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return call_real(site, a);
  a[1] = (Word)(stack + kStackBytes);
  const Word result = call_real(site, a);
  munmap(stack, kStackBytes);
  return result;
}

// clang-format off
static const struct Hook kHooks[] = {
  {"execve", on_exec, 2, 0}, {"execvpe", on_exec, 2, kSearches},
  {"execv", on_execv, 0, 0}, {"execvp", on_execv, 0, kSearches},
  {"fexecve", on_exec_fd, 2, 0}, {"execveat", on_exec_fd, 3, 0},
  {"posix_spawn", on_exec, 5, kSpawns}, {"posix_spawnp", on_exec, 5, kSpawns | kSearches},
  {"pidfd_spawn", on_exec, 5, kSpawns}, {"pidfd_spawnp", on_exec, 5, kSpawns | kSearches},
  {"fork", on_fork, 0, 0}, {"forkpty", on_fork, 0, 0}, {"daemon", on_fork, 0, 0},
  {"clone", on_clone, 0, 0}, {"system", on_shell, 0, 0}, {"popen", on_shell, 0, 0}, {NULL, NULL, 0, 0}};
// clang-format on

void* process_hook(const char* name, void* real, struct link_map* object) {
  if (name[0] == 'e' && strncmp(name, "exec", 4) == 0) {
    if (strcmp(name, "execve") == 0 && g_execve.real == NULL) g_execve.real = real;
    if (strcmp(name, "execvpe") == 0 && g_execvpe.real == NULL) g_execvpe.real = real;
    if (strcmp(name, "execl") == 0) return (void*)on_execl;
    if (strcmp(name, "execle") == 0) return (void*)on_execle;
    if (strcmp(name, "execlp") == 0) return (void*)on_execlp;
  }
  const struct Hook* hook = find_hook(kHooks, name);
  const bool wanted = hook != NULL && (hook->handler != on_fork || g_log->per_test != 0);
  return wanted ? wrap(hook, real, object) : NULL;
}

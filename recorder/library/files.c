// Hooks on the functions of libc that name a file.
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "library.h"

// The Python part speaks through access(), with a path that starts like this.
static const char kMessage[] = "\1whittle";

// What a thread is doing for bookkeeping alone.
enum { kNothingIgnored, kIgnoreLooks, kIgnoreAll };
static struct Table g_threads = {NULL, 1 << 12};
static bool g_ignore_process;
static const char* g_git_command;  // one that may read files out of git's own store
static bool g_python_waiting;
static bool g_collecting;  // pytest examines Python files only to find its tests

static bool ignored(uintptr_t level) {
  const struct Cell* thread = table_cell(&g_threads, (uintptr_t)pthread_self(), false);
  return g_ignore_process || (thread != NULL && thread->value >= level);
}

bool path_of_fd(int fd, char* out) {
  char link[32] = "/proc/self/fd/";
  char digits[12] = {0};
  size_t at = sizeof digits - 1;
  for (unsigned rest = (unsigned)fd; at == sizeof digits - 1 || rest != 0; rest /= 10)
    digits[--at] = (char)('0' + rest % 10);
  append(link, sizeof link, digits + at);
  const ssize_t length = readlink(link, out, PATH_MAX - 1);
  out[length > 0 ? length : 0] = '\0';
  return out[0] == '/';
}

static bool make_absolute(int folder_fd, const char* path, char* out) {
  out[0] = '\0';
  if (path[0] != '/' && !(folder_fd == AT_FDCWD ? syscall(SYS_getcwd, out, PATH_MAX) > 0
                                                : path_of_fd(folder_fd, out)))
    return false;
  return (path[0] == '/' || path[0] == '\0' || append(out, PATH_MAX, "/")) &&
         append(out, PATH_MAX, path);
}

static bool starts_with(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void note_named(char kind, const char* first, int folder_fd, const char* path) {
  char full[PATH_MAX];
  if (!make_absolute(folder_fd, path, full) || starts_with(full, "/sys/")) return;
  const size_t root = strlen(g_log->root);
  if (g_git_command != NULL && starts_with(full, g_log->root) &&
      starts_with(full + root, "/.git")) {
    log_record(kRecordUnfollowed, "reads the repository through git's own store", g_git_command);
  }
  const bool special = starts_with(full, "/proc/") || starts_with(full, "/dev/");
  const bool may_lead_back = strstr(full, "/cwd/") != NULL || strstr(full, "/root/") != NULL ||
                             strstr(full, "/fd/") != NULL || starts_with(full, "/dev/shm/");
  if (special ? !may_lead_back : !log_record(kind, first, full)) return;
  // Links are followed now, since they may be gone when the job ends.
  const int fd = open(full, O_PATH | O_CLOEXEC);
  if (fd < 0) return;
  if (path_of_fd(fd, full) && !starts_with(full, "/proc/")) log_record(kind, first, full);
  close(fd);
}

void note_path(char kind, int folder_fd, const char* path) {
  note_named(kind, NULL, folder_fd, path);
}

// A hook's `a` is the path's argument, and `b` is its folder's, or -1.
static void note_argument(char kind, uintptr_t level, const struct Site* site, const Word* a) {
  const char* path = site->hook->a < 0 ? "" : (const char*)a[site->hook->a];
  const bool fstat_in_disguise = site->hook->a >= 0 && (path == NULL || path[0] == '\0');
  const bool steers_git =
      g_ignore_process && !fstat_in_disguise && strstr(path, ".gitignore") != NULL;
  if (!fstat_in_disguise && (steers_git || !ignored(level)))
    note_path(kind, site->hook->b < 0 ? AT_FDCWD : (int)a[site->hook->b], path);
}

static Word on_open(const struct Site* site, Word* a) {
  note_argument(kRecordPath, kIgnoreAll, site, a);
  return call_real(site, a);
}

static Word on_look(const struct Site* site, Word* a) {
  const char* path = (const char*)a[site->hook->a];
  const char* extension = g_collecting && path != NULL ? strrchr(path, '.') : NULL;
  const bool module = extension != NULL && strcmp(extension, ".py") == 0;
  note_argument(module ? kRecordModuleSought : kRecordPath, kIgnoreLooks, site, a);
  return call_real(site, a);
}

static Word on_list(const struct Site* site, Word* a) {
  note_argument(kRecordListed, kIgnoreLooks, site, a);
  return call_real(site, a);
}

// For what moves a whole folder, or walks it inside libc where no hook sees.
static Word on_tree(const struct Site* site, Word* a) {
  note_argument(kRecordTree, kIgnoreAll, site, a);
  return call_real(site, a);
}

// A name is resolved only when it is first seen, so a link that is made again would hide its new
// target.
static Word on_symlink(const struct Site* site, Word* a) {
  const Word result = call_real(site, a);
  char link[PATH_MAX];
  if ((int)result != 0 ||
      !make_absolute(site->hook->b < 0 ? AT_FDCWD : (int)a[site->hook->b],
                     (const char*)a[site->hook->a], link) ||
      log_first_time("link", link))
    return result;
  const char* target = (const char*)a[0];
  strrchr(link, '/')[1] = '\0';
  if (append(link, sizeof link, target))
    note_path(kRecordTree, AT_FDCWD, target[0] == '/' ? target : link);
  return result;
}

static Word on_fts_open(const struct Site* site, Word* a) {
  for (char** path = (char**)a[0]; path != NULL && *path != NULL; ++path)
    note_path(kRecordTree, AT_FDCWD, *path);
  return call_real(site, a);
}

static Word on_glob(const struct Site* site, Word* a) {
  char folder[PATH_MAX] = "";
  if (a[0] != 0 && append(folder, sizeof folder, (const char*)a[0])) {
    char* wild = folder + strcspn(folder, "*?[{\\~");
    char kind = kRecordPath;
    if (*wild != '\0') {
      kind = strchr(wild, '/') != NULL ? kRecordTree : kRecordListed;
      while (wild > folder && wild[-1] != '/') --wild;
      *wild = '\0';
    }
    note_path(kind, AT_FDCWD, folder);
  }
  return call_real(site, a);
}

static void take_message(const char* message) {
  if (message[0] == 'q') {
    struct Cell* thread = table_cell(&g_threads, (uintptr_t)pthread_self(), true);
    if (thread != NULL) thread->value = (uintptr_t)(message[1] - '0');
  } else if (message[0] == 's') {
    g_python_waiting = false;
  } else if (message[0] == 'm') {
    log_count(&g_log->monitored_pythons, message[1] == '+' ? 1 : -1);
  } else if (message[0] == 'c') {
    g_collecting = message[1] == '+';
  } else if (message[0] == kRecordName || message[0] == kRecordModule) {
    log_record(message[0], NULL, message + 1);
  } else if (message[0] == kRecordPython || message[0] == kRecordImporter ||
             message[0] == kRecordExamined) {
    char name[1024] = "";
    const size_t length = strcspn(message + 1, "\t");
    memcpy(name, message + 1, length < sizeof name ? length : sizeof name - 1);
    if (message[1 + length] == '\t') note_named(message[0], name, AT_FDCWD, message + length + 2);
  } else if (message[0] != '\0') {
    note_path(message[0], AT_FDCWD, message + 1);
  }
}

static Word on_access(const struct Site* site, Word* a) {
  const char* path = (const char*)a[0];
  if (path == NULL || !starts_with(path, kMessage)) return on_look(site, a);
  take_message(path + sizeof kMessage - 1);
  return 0;
}

// The interpreter alone is told of our sitecustomize, so the job's environment stays as it was.
static Word on_getenv(const struct Site* site, Word* a) {
  const Word value = call_real(site, a);
  if (!g_python_waiting || strcmp((const char*)a[0], "PYTHONPATH") != 0) return value;
  static char path[1 << 16];
  path[0] = '\0';
  const bool own = value != 0 && *(const char*)value != '\0';
  const bool fits =
      append(path, sizeof path, g_folder) &&
      (!own || (append(path, sizeof path, ":") && append(path, sizeof path, (const char*)value)));
  return fits ? (Word)path : value;
}

static Word on_syscall(const struct Site* site, Word* a) {
  const long number = (long)a[0];
  const bool at = number == SYS_openat || number == SYS_statx || number == SYS_newfstatat ||
                  number == SYS_faccessat || number == SYS_readlinkat || number == SYS_openat2 ||
                  number == SYS_faccessat2;
  if (at && a[2] != 0 && *(const char*)a[2] != '\0')
    note_path(kRecordPath, (int)a[1], (const char*)a[2]);
  if (number == SYS_getdents64) note_path(kRecordListed, (int)a[1], "");
#ifdef SYS_open
  if ((number == SYS_open || number == SYS_stat || number == SYS_lstat) && a[1] != 0)
    note_path(kRecordPath, AT_FDCWD, (const char*)a[1]);
#endif
  if (number == SYS_execve || number == SYS_execveat)
    log_record(kRecordProblem, NULL, "a program was started by a raw system call");
  const Word result = call_real(site, a);
  if (number == SYS_io_uring_enter && (long)result > 0)
    log_record(kRecordProblem, NULL, "a process used io_uring, which can open files unseen");
  return result;
}

// clang-format off
static const struct Hook kHooks[] = {
  {"open", on_open, 0, -1}, {"open64", on_open, 0, -1}, {"__open", on_open, 0, -1},
  {"__open64", on_open, 0, -1}, {"__open_2", on_open, 0, -1}, {"__open64_2", on_open, 0, -1},
  {"openat", on_open, 1, 0}, {"openat64", on_open, 1, 0}, {"__openat_2", on_open, 1, 0},
  {"__openat64_2", on_open, 1, 0}, {"fopen", on_open, 0, -1}, {"fopen64", on_open, 0, -1},
  {"freopen", on_open, 0, -1}, {"freopen64", on_open, 0, -1}, {"link", on_open, 0, -1},
  {"linkat", on_open, 1, 0}, {"unlink", on_open, 0, -1}, {"unlinkat", on_open, 1, 0},
  {"remove", on_open, 0, -1}, {"chmod", on_open, 0, -1}, {"fchmodat", on_open, 1, 0},
  {"chdir", on_open, 0, -1}, {"mkdir", on_open, 0, -1}, {"truncate", on_open, 0, -1},
  {"posix_spawn_file_actions_addopen", on_open, 2, -1},
  {"stat", on_look, 0, -1}, {"stat64", on_look, 0, -1}, {"lstat", on_look, 0, -1},
  {"lstat64", on_look, 0, -1}, {"fstatat", on_look, 1, 0}, {"fstatat64", on_look, 1, 0},
  {"statx", on_look, 1, 0}, {"__xstat", on_look, 1, -1}, {"__xstat64", on_look, 1, -1},
  {"__lxstat", on_look, 1, -1}, {"__lxstat64", on_look, 1, -1}, {"__fxstatat", on_look, 2, 1},
  {"__fxstatat64", on_look, 2, 1}, {"access", on_access, 0, -1}, {"eaccess", on_look, 0, -1},
  {"euidaccess", on_look, 0, -1}, {"faccessat", on_look, 1, 0}, {"readlink", on_look, 0, -1},
  {"readlinkat", on_look, 1, 0}, {"__readlink_chk", on_look, 0, -1}, {"realpath", on_look, 0, -1},
  {"__realpath_chk", on_look, 0, -1}, {"canonicalize_file_name", on_look, 0, -1},
  {"opendir", on_list, 0, -1}, {"fdopendir", on_list, -1, 0}, {"getdents64", on_list, -1, 0},
  {"scandir", on_list, 0, -1}, {"scandir64", on_list, 0, -1}, {"scandirat", on_list, 1, 0},
  {"scandirat64", on_list, 1, 0}, {"glob", on_glob, 0, 0}, {"glob64", on_glob, 0, 0},
  {"ftw", on_tree, 0, -1}, {"ftw64", on_tree, 0, -1}, {"nftw", on_tree, 0, -1},
  {"nftw64", on_tree, 0, -1}, {"rename", on_tree, 0, -1}, {"renameat", on_tree, 1, 0},
  {"renameat2", on_tree, 1, 0}, {"fts_open", on_fts_open, 0, 0}, {"fts64_open", on_fts_open, 0, 0},
  {"symlink", on_symlink, 1, -1}, {"symlinkat", on_symlink, 2, 1}, {"utime", on_open, 0, -1},
  {"utimes", on_open, 0, -1}, {"utimensat", on_open, 1, 0},
  {"getenv", on_getenv, 0, 0}, {"syscall", on_syscall, 0, 0}, {NULL, NULL, 0, 0}};
// clang-format on

void* file_hook(const char* name, void* real, struct link_map* object) {
  const struct Hook* hook = find_hook(kHooks, name);
  return hook != NULL ? wrap(hook, real, object) : NULL;
}

void python_loaded(void) {
  static bool counted;
  if (!counted) log_count(&g_log->pythons, 1);
  g_python_waiting = g_python_waiting || !counted;
  counted = true;
}

static bool is_git_option_with_value(const char* word) {
  static const char* const options[] = {"-C",           "-c",           "--git-dir",
                                        "--work-tree",  "--namespace",  "--super-prefix",
                                        "--config-env", "--attr-source"};
  for (size_t i = 0; i < sizeof options / sizeof *options; ++i) {
    if (strcmp(word, options[i]) == 0) return true;
  }
  return false;
}

// `git describe --dirty` examines every file, and its answer depends on none of them in a clean
// checkout.
void files_start(int argc, char** argv) {
  const char* name = argc > 0 ? strrchr(argv[0], '/') : NULL;
  if (argc == 0 || strcmp(name != NULL ? name + 1 : argv[0], "git") != 0) return;
  int at = 1;
  while (at < argc && argv[at][0] == '-') at += is_git_option_with_value(argv[at]) ? 2 : 1;
  static char command[64] = "git ";
  if (at >= argc) return;
  char word[64] = " ";
  append(word, sizeof word, argv[at]);
  append(word, sizeof word, " ");
  bool names_content = false;  // by a path after "--", by REV:path, or by asking for a patch
  bool asks_if_dirty = false;
  for (int i = at + 1; i < argc; ++i) {
    names_content = names_content || strcmp(argv[i], "--") == 0 || strcmp(argv[i], "-p") == 0 ||
                    (argv[i][0] != '-' && strchr(argv[i], ':') != NULL);
    asks_if_dirty =
        asks_if_dirty || strcmp(argv[i], "--quiet") == 0 || strcmp(argv[i], "--exit-code") == 0;
  }
  const bool against_head = argv[argc - 1][0] == '-' || strcmp(argv[argc - 1], "HEAD") == 0;
  g_ignore_process = (strcmp(word, " diff ") == 0 && asks_if_dirty && against_head) ||
                     strstr(" describe status update-index diff-index ", word) != NULL;
  const bool about_history =
      !names_content &&
      strstr(" rev-parse rev-list log config symbolic-ref branch remote tag show-ref ", word) !=
          NULL;
  append(command, sizeof command, argv[at]);
  if (!g_ignore_process && !about_history) g_git_command = command;
}

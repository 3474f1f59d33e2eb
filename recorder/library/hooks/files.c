#include "library/hooks/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "format.h"
#include "library/base/text.h"
#include "library/hooks/rings.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/messages/messages.h"
#include "library/patch/wrappers.h"
#include "library/program/activity.h"
#include "library/program/git.h"
#include "library/program/paths.h"
#include "library/program/test_runs.h"
#include "library/program/tools.h"

// For the path in argument `at`, which starts from the folder in argument `folder`, if that is not
// -1.
static void note_made(const Word* a, int at, int folder) {
  const int fd = folder < 0 ? AT_FDCWD : (int)a[folder];
  if (a[at] == 0 || doing(kIgnoreOpens)) return;
  note_named(kRecordMade, kind_of_writer(), fd, (const char*)a[at]);
}

// A hook's `a` is the path's argument, and `b` is its folder's, or -1.
static void note_argument(char kind, uintptr_t ignored_during, const struct Site* site,
                          const Word* a) {
  const char* path = site->hook->a < 0 ? "" : (const char*)a[site->hook->a];
  const bool fstat_in_disguise = site->hook->a >= 0 && (path == NULL || path[0] == '\0');
  const bool steers_git =
      git_only_scans() && !fstat_in_disguise && strstr(path, ".gitignore") != NULL;
  if (!fstat_in_disguise && (steers_git || !(git_only_scans() || doing(ignored_during))))
    note_path(kind, site->hook->b < 0 ? AT_FDCWD : (int)a[site->hook->b], path);
}

static void note_changing(enum Change change, const struct Site* site, const Word* a) {
  note_change(change, site->hook->b < 0 ? AT_FDCWD : (int)a[site->hook->b],
              (const char*)a[site->hook->a]);
}

static char kind_of_open(Word flags) {
  const bool reads =
      (flags & O_ACCMODE) != O_WRONLY && (flags & (O_PATH | O_DIRECTORY | O_TRUNC)) == 0;
  return reads ? kRecordPath : kRecordLook;
}

// One test may hand a file on to another, and one step to the next.
static void note_writing(const struct Site* site, const Word* a, bool anew) {
  if (anew && doing(kReportsCoverage)) note_argument(kRecordReport, kIgnoreOpens, site, a);
  ctest_opens((const char*)a[site->hook->a]);
  if (in_test_scope()) {
    note_argument(anew ? kRecordCreated : kRecordAltered, kIgnoreOpens, site, a);
  } else {
    note_made(a, site->hook->a, site->hook->b);
  }
}

// The flags, or the mode, follow the path.
static Word on_open(const struct Site* site, Word* a) {
  const char* path = (const char*)a[site->hook->a];
  const Word flags = a[site->hook->a + 1];
  char kind = kind_of_open(flags);
  if ((flags & O_ACCMODE) == O_RDONLY) {
    note_reading(path);
  } else if ((flags & O_TMPFILE) != O_TMPFILE) {  // which names only a folder
    note_changing((flags & O_EXCL) != 0 ? kChangeOwnName : kChangeWrites, site, a);
    note_writing(site, a, (flags & (O_TRUNC | O_EXCL)) != 0);
  }
  const char announced = take_next_open();
  if (announced != 0 && kind == kRecordPath && path != NULL && ends_with(path, ".py"))
    kind = announced;
  // A report in HTML reads its own last version.
  if (kind == kRecordPath && doing(kReportsCoverage)) kind = kRecordLook;
  note_argument(kind, kIgnoreOpens, site, a);
  return call_real(site, a);
}

static Word on_fopen(const struct Site* site, Word* a) {
  const char* mode = (const char*)a[1];
  if (mode != NULL && strpbrk(mode, "wa+") != NULL) {
    note_changing(kChangeWrites, site, a);
    note_writing(site, a, mode[0] == 'w');
  } else {
    note_reading((const char*)a[0]);
  }
  const bool reads = mode == NULL || mode[0] == 'r' || (mode[0] == 'a' && strchr(mode, '+'));
  note_argument(reads ? kRecordPath : kRecordLook, kIgnoreOpens, site, a);
  return call_real(site, a);
}

// The second path of link() and rename(), and of their forms that take folders. What was there
// before matters too: a job may generate a tracked file anew, and check that it has not changed.
static void note_new_name(const struct Site* site, const Word* a) {
  const int folder = site->hook->b < 0 ? -1 : 2;
  const int at = folder < 0 ? 1 : 3;
  if (a[at] != 0 && !doing(kIgnoreOpens))
    note_path(kRecordLook, folder < 0 ? AT_FDCWD : (int)a[folder], (const char*)a[at]);
  note_change(kChangeRenames, folder < 0 ? AT_FDCWD : (int)a[folder], (const char*)a[at]);
  note_made(a, at, folder);
}

// A second name for the same content.
static Word on_link(const struct Site* site, Word* a) {
  note_argument(kRecordMoved, kIgnoreOpens, site, a);
  note_new_name(site, a);
  return call_real(site, a);
}

// It may move a whole folder.
static Word on_rename(const struct Site* site, Word* a) {
  note_argument(kRecordTree, kIgnoreOpens, site, a);
  note_changing(kChangeWrites, site, a);
  note_new_name(site, a);
  if (site->hook->b < 0 && ctest_renames((const char*)a[0], (const char*)a[1]))
    note_path(kRecordTestLog, AT_FDCWD, (const char*)a[1]);
  return call_real(site, a);
}

// For what makes or empties a path, and fails with -1. A temporary's name is known only afterwards.
static Word on_make(const struct Site* site, Word* a) {
  const bool is_temporary = strstr(site->hook->name, "temp") != NULL;
  const bool writes = is_one_of(site->hook->name, "creat* truncate*");
  note_argument(kRecordLook, kIgnoreOpens, site, a);
  if (!is_temporary) note_changing(writes ? kChangeWrites : kChangeOwnName, site, a);
  const Word result = call_real(site, a);
  if ((int)result == -1) return result;
  if (is_temporary) note_changing(kChangeTemporary, site, a);
  note_made(a, site->hook->a, site->hook->b);
  return result;
}

// For what needs a path to be there, or not to be, and reads none of it.
static Word on_change(const struct Site* site, Word* a) {
  note_argument(kRecordLook, kIgnoreOpens, site, a);
  return call_real(site, a);
}

static Word on_remove(const struct Site* site, Word* a) {
  note_changing(kChangeWrites, site, a);
  return on_change(site, a);
}

static Word on_look(const struct Site* site, Word* a) {
  const char* path = (const char*)a[site->hook->a];
  note_argument(kind_of_look(path), kIgnoreLooks, site, a);
  return call_real(site, a);
}

static Word on_list(const struct Site* site, Word* a) {
  note_argument(kRecordListed, kIgnoreLooks, site, a);
  return call_real(site, a);
}

// For what has libc read below a folder, where no hook sees.
static Word on_tree(const struct Site* site, Word* a) {
  note_argument(kRecordTree, kIgnoreOpens, site, a);
  return call_real(site, a);
}

static Word on_symlink(const struct Site* site, Word* a) {
  const Word result = on_make(site, a);
  if ((int)result == 0)
    note_symlink((const char*)a[0], site->hook->b < 0 ? AT_FDCWD : (int)a[site->hook->b],
                 (const char*)a[site->hook->a]);
  return result;
}

static Word on_libc_data(const struct Site* site, Word* a) {
  note_libc_data();
  return call_real(site, a);
}

static Word on_fts_open(const struct Site* site, Word* a) {
  for (char** path = (char**)a[0]; path != NULL && *path != NULL; ++path)
    note_path(kRecordTree, AT_FDCWD, *path);
  return call_real(site, a);
}

static Word on_glob(const struct Site* site, Word* a) {
  if (a[0] != 0) note_glob((const char*)a[0]);
  return call_real(site, a);
}

static Word on_access(const struct Site* site, Word* a) {
  const char* path = (const char*)a[0];
  if (path == NULL || !starts_with(path, kWordMessagePrefix)) return on_look(site, a);
  return (Word)take_message(path + sizeof kWordMessagePrefix - 1);
}

// The interpreter alone is told of our sitecustomize, so the job's environment stays as it was.
static Word on_getenv(const struct Site* site, Word* a) {
  const Word value = call_real(site, a);
  if (!is_python_waiting() || strcmp((const char*)a[0], "PYTHONPATH") != 0) return value;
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
    note_path(number == SYS_openat || number == SYS_openat2 ? kRecordPath : kRecordLook, (int)a[1],
              (const char*)a[2]);
  if (number == SYS_getdents64) note_path(kRecordListed, (int)a[1], "");
#ifdef SYS_open
  if ((number == SYS_open || number == SYS_stat || number == SYS_lstat) && a[1] != 0)
    note_path(number == SYS_open ? kRecordPath : kRecordLook, AT_FDCWD, (const char*)a[1]);
#endif
  if (number == SYS_execve || number == SYS_execveat)
    log_record(kRecordProblem, NULL, "a program was started by a raw system call");
  if (number == SYS_io_uring_enter) ring_entered((int)a[1], (unsigned)a[2], (unsigned)a[4]);
  const Word result = call_real(site, a);
  if (number == SYS_io_uring_setup && (long)result >= 0) ring_made((int)result, (const void*)a[2]);
  return result;
}

// clang-format off
static const struct Hook kHooks[] = {
  {"open", on_open, 0, -1}, {"open64", on_open, 0, -1}, {"__open", on_open, 0, -1},
  {"__open64", on_open, 0, -1}, {"__open_2", on_open, 0, -1}, {"__open64_2", on_open, 0, -1},
  {"openat", on_open, 1, 0}, {"openat64", on_open, 1, 0}, {"__openat_2", on_open, 1, 0},
  {"__openat64_2", on_open, 1, 0}, {"fopen", on_fopen, 0, -1}, {"fopen64", on_fopen, 0, -1},
  {"freopen", on_fopen, 0, -1}, {"freopen64", on_fopen, 0, -1}, {"link", on_link, 0, -1},
  {"linkat", on_link, 1, 0}, {"unlink", on_remove, 0, -1}, {"unlinkat", on_remove, 1, 0},
  {"remove", on_remove, 0, -1}, {"chmod", on_change, 0, -1}, {"fchmodat", on_change, 1, 0},
  {"chdir", on_change, 0, -1}, {"mkdir", on_make, 0, -1}, {"truncate", on_make, 0, -1},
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
  {"nftw64", on_tree, 0, -1}, {"rename", on_rename, 0, -1}, {"renameat", on_rename, 1, 0},
  {"renameat2", on_rename, 1, 0}, {"fts_open", on_fts_open, 0, 0}, {"fts64_open", on_fts_open, 0, 0},
  {"symlink", on_symlink, 1, -1}, {"symlinkat", on_symlink, 2, 1}, {"utime", on_change, 0, -1},
  {"utimes", on_change, 0, -1}, {"utimensat", on_change, 1, 0},
  {"chown", on_change, 0, -1}, {"lchown", on_change, 0, -1}, {"fchownat", on_change, 1, 0},
  {"lchmod", on_change, 0, -1}, {"rmdir", on_remove, 0, -1}, {"mkdirat", on_make, 1, 0},
  {"creat", on_make, 0, -1}, {"creat64", on_make, 0, -1}, {"truncate64", on_make, 0, -1},
  {"mkfifo", on_make, 0, -1}, {"mkstemp", on_make, 0, -1}, {"mkstemp64", on_make, 0, -1},
  {"mkostemp", on_make, 0, -1}, {"mkostemp64", on_make, 0, -1}, {"mkdtemp", on_make, 0, -1},
  {"setxattr", on_change, 0, -1}, {"lsetxattr", on_change, 0, -1}, {"getxattr", on_look, 0, -1},
  {"lgetxattr", on_look, 0, -1}, {"listxattr", on_look, 0, -1}, {"llistxattr", on_look, 0, -1},
  {"statfs", on_look, 0, -1}, {"statfs64", on_look, 0, -1}, {"statvfs", on_look, 0, -1},
  {"statvfs64", on_look, 0, -1}, {"pathconf", on_look, 0, -1}, {"inotify_add_watch", on_look, 1, -1},
  {"bindtextdomain", on_tree, 1, -1}, {"setlocale", on_libc_data, 0, 0},
  {"newlocale", on_libc_data, 0, 0}, {"tzset", on_libc_data, 0, 0},
  {"iconv_open", on_libc_data, 0, 0}, {"catopen", on_libc_data, 0, 0},
  {"getenv", on_getenv, 0, 0}, {"syscall", on_syscall, 0, 0}, {NULL, NULL, 0, 0}};
// clang-format on

void* file_hook(const char* name, void* real, struct link_map* object) {
  const struct Hook* hook = find_hook(kHooks, name);
  return hook != NULL ? wrap(hook, real, object) : NULL;
}

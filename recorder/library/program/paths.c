#include "library/program/paths.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "format.h"
#include "library/base/environment.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/program/activity.h"
#include "library/program/git.h"
#include "library/program/loaded.h"
#include "library/program/streams.h"
#include "library/program/tools.h"
#include "log_layout.h"

static bool g_measures;  // what this program sees of a file's size or date goes to another
static uint64_t g_changer;

void paths_start(int argc, char** argv) {
  const char* name = argc > 0 ? name_of(argv[0]) : "";
  g_measures = is_one_of(name, "stat du");
  for (int i = 1; i < argc && !g_measures && is_one_of(name, "ls find"); ++i) {
    g_measures = name[0] == 'l' ? argv[i][0] == '-' && strpbrk(argv[i], "lsSt") != NULL
                                : is_one_of(argv[i], "-size -newer* -mtime -mmin -printf -ls");
  }
  g_measures = g_measures && output_is_taken();
}

bool path_of_fd(int fd, char* out) {
  char link[32] = "/proc/self/fd/";
  append_number(link, sizeof link, (unsigned)fd);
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

// Puts in `path` where it really leads. False if it is not there.
static bool resolve(char* path) {
  const int fd = open(path, O_PATH | O_CLOEXEC);
  if (fd < 0) return false;
  const bool found = path_of_fd(fd, path) && !starts_with(path, "/proc/");
  close(fd);
  return found;
}

// These caches go by their inputs, and would make most of a GPU job's records.
static bool is_in_cache(const char* path) {
  return strstr(path, "/.triton/cache/") != NULL || strstr(path, "/torchinductor_") != NULL ||
         strstr(path, "/.nv/ComputeCache/") != NULL;
}

void note_named(char kind, const char* first, int folder_fd, const char* path) {
  char full[PATH_MAX];
  if (!make_absolute(folder_fd, path, full) || starts_with(full, "/sys/") || is_in_cache(full))
    return;
  // Whether git's store was read depends on the reader, so an earlier record says nothing.
  const bool may_be_git =
      kind == kRecordPath &&
      (strstr(full, ".git/") != NULL || (g_log->git[0] != '\0' && starts_with(full, g_log->git)));
  if (kind == kRecordPath && is_loaded(full)) kind = kRecordLook;
  // A linker tries each library in every folder, and an archive that it reads may be the project's.
  if (kind == kRecordPath && ends_with(full, ".a") && access(full, F_OK) != 0) kind = kRecordLook;
  if ((kind == kRecordPath || kind == kRecordLook) && ends_with(full, "/pyproject.toml")) {
    if (doing(kReadsOwnTables) || (is_collecting() && kind == kRecordLook))
      kind = kRecordRunnerSettings;
    if (doing(kReadsSettings)) kind = kRecordSettings;
  }
  kind = kind_for_tool(kind, full, &first);
  // With no hooks, nothing says which modules Python takes from an archive that the job packed.
  if (is_python_waiting() && kind == kRecordPath && starts_with(full, g_log->root) &&
      (ends_with(full, ".whl") || ends_with(full, ".zip") || ends_with(full, ".egg")) &&
      access(full, F_OK) == 0)
    log_record(kRecordEveryLine, NULL, "");
  const bool special = starts_with(full, "/proc/") || starts_with(full, "/dev/");
  const bool may_lead_back = strstr(full, "/cwd/") != NULL || strstr(full, "/root/") != NULL ||
                             strstr(full, "/fd/") != NULL || starts_with(full, "/dev/shm/");
  const bool is_new = special ? may_lead_back : log_record(kind, first, full);
  // Links are followed now, since they may be gone when the job ends.
  if (!(is_new || may_be_git)) return;
  // A module's path comes again with each of its functions.
  const uint64_t direct = first != NULL ? log_hash('/', NULL, full) : 0;
  if ((direct != 0 && log_has(direct, false)) || !resolve(full)) return;
  if (direct != 0 && direct == log_hash('/', NULL, full)) log_has(direct, true);
  log_record(kind, first, full);
  if (may_be_git) git_file_opened(full);
}

void note_path(char kind, int folder_fd, const char* path) {
  note_named(kind, NULL, folder_fd, path);
}

void changes_belong_to(uint64_t scope) { g_changer = scope; }

void note_change(enum Change change, int folder_fd, const char* path) {
  const uint64_t scope = g_changer != 0 ? g_changer : current_scope();
  const bool is_pythons = scope >> kScopeBits <= g_log->counters[0];
  const uint64_t list = is_pythons ? scope >> kScopeBits : scope & ~(uint64_t)1;
  char full[PATH_MAX];
  if (path == NULL || list == 0 || doing(kIgnoreOpens) || !make_absolute(folder_fd, path, full) ||
      starts_with(full, "/dev/") || starts_with(full, "/proc/") ||
      strstr(full, "/__pycache__") != NULL || is_in_cache(full))
    return;
  char head[32] = "";
  append_number(head, sizeof head, scope);
  append(head, sizeof head, (char[]){' ', access(full, F_OK) == 0 ? '+' : '-', (char)change, 0});
  char file[PATH_MAX] = "";
  append(file, sizeof file, g_folder);
  append(file, sizeof file, kWordChangedFiles);
  append_number(file, sizeof file, list);
  if (!log_first_time(head, full)) return;
  const int fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  const struct iovec parts[] = {{head, strlen(head)}, {full, strlen(full) + 1}};
  if (fd < 0 || writev(fd, parts, 2) < 0)
    log_record(kRecordNoTests, NULL, "the files that a test changed could not be noted");
  if (fd >= 0) close(fd);
}

// A program opens its own counts of coverage to add to them. Whoever only reads them, as gcov does,
// may fail by the total of all the tests.
void note_reading(const char* path) {
  if (path != NULL && (ends_with(path, ".gcda") || ends_with(path, ".profraw")))
    log_record((char)(kRecordEveryLine | kForAllTests), NULL, "");
}

// A name is resolved only when it is first seen, so a link that is made again would hide its new
// target.
void note_symlink(const char* target, int folder_fd, const char* path) {
  char link[PATH_MAX];
  if (!make_absolute(folder_fd, path, link) || log_first_time("link", link)) return;
  strrchr(link, '/')[1] = '\0';
  if (append(link, sizeof link, target))
    note_path(kRecordTree, AT_FDCWD, target[0] == '/' ? target : link);
}

// libc loads locales, time zones, converters and catalogues by itself, from where these say.
void note_libc_data(void) {
  static const char* const kPlaces[] = {"LOCPATH=", "TZDIR=", "TZ=", "GCONV_PATH=", "NLSPATH="};
  for (size_t i = 0; i < sizeof kPlaces / sizeof *kPlaces; ++i) {
    for (const char* at = job_variable(kPlaces[i]); at != NULL && *at != '\0';) {
      char place[PATH_MAX] = "";
      const size_t fixed = strcspn(at, ":%");
      if (fixed < sizeof place) strncat(place, at, fixed);
      if (at[fixed] == '%') *(char*)name_of(place) = '\0';
      if (place[0] != '\0') note_path(kRecordTree, AT_FDCWD, place);
      at += strcspn(at, ":");
      at += *at == ':' ? 1 : 0;
    }
  }
}

void note_glob(const char* pattern) {
  char folder[PATH_MAX] = "";
  if (!append(folder, sizeof folder, pattern)) return;
  char* wild = folder + strcspn(folder, "*?[{\\~");
  char kind = kRecordLook;
  if (*wild != '\0') {
    kind = strchr(wild, '/') != NULL ? kRecordTree : kRecordListed;
    while (wild > folder && wild[-1] != '/') --wild;
    *wild = '\0';
  }
  note_path(kind, AT_FDCWD, folder);
}

char kind_of_look(const char* path) {
  if (g_measures) return kRecordPath;
  const char* extension =
      (is_collecting() || doing(kModulesOnlyExist) || only_dates_sources()) && path != NULL
          ? strrchr(path, '.')
          : NULL;
  return extension != NULL && strcmp(extension, ".py") == 0 ? kRecordModuleSought : kRecordLook;
}

#include "library/patch/own_binaries.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "library/base/elf.h"
#include "library/base/text.h"
#include "local_package.h"

static const char kSite[] = "/site-packages/";

static const char* g_folders = "";
static const char* g_root;
static bool g_is_test;
static char g_prefix[PATH_MAX];  // of the installation, with a slash at its end

bool own_binaries_start(char** environment, const char* root, bool is_test) {
  const char* folders = value_in(environment, "WHITTLE_FUNCTIONS=");
  if (folders != NULL) g_folders = folders;
  g_root = root;
  g_is_test = is_test;
  return root[0] != '\0' && strcmp(g_folders, "0") != 0;
}

// The folder is the first `length` bytes of `start`.
static bool folder_has(const char* start, size_t length, const char* name) {
  char path[PATH_MAX] = "";
  strncat(path, start, length);
  return append(path, sizeof path, name) && access(path, F_OK) == 0;
}

static bool is_environment(const char* start, size_t length) {
  return folder_has(start, length, "conda-meta") || folder_has(start, length, "pyvenv.cfg");
}

static bool is_runtime(const char* path) {
  return is_one_of(name_of(path),
                   "libamd* libhsa* libLLVM* libclang* libcuda* libnv* libomp* libgomp* "
                   "libstdc++* libgcc_s* libpython* libc.* libm.* ld-*");
}

// A tool has none: one of the system's, or of an environment of packages.
static void find_prefix(const char* program) {
  if ((starts_with(program, "/usr/") && !starts_with(program, "/usr/local/")) ||
      is_one_of(name_of(program), "python* cmake ctest whittle*"))
    return;
  const char* bin = strstr(program, "/bin/");
  strncat(g_prefix, program, (size_t)((bin != NULL ? bin + 1 : name_of(program)) - program));
  if (g_prefix[1] == '\0' || is_environment(g_prefix, strlen(g_prefix))) g_prefix[0] = '\0';
}

// A runtime may be installed with the project. Its threads and its state would tie all tests.
static bool is_installed_beside(const char* path) {
  return g_prefix[0] != '\0' && starts_with(path, g_prefix) &&
         !starts_with(path + strlen(g_prefix), "cuda") && !is_runtime(path);
}

static bool lists_file(int info, const char* file) {
  char link[64] = "/proc/self/fd/";
  append_number(link, sizeof link, (unsigned)info);
  append(link, sizeof link, "/RECORD");
  const struct MappedElf record = map_elf(link);
  const bool found =
      record.bytes != NULL && memmem(record.bytes, record.size, file, strlen(file)) != NULL;
  unmap_elf(&record);
  return found;
}

// `file` is the end of `path`, below site-packages.
static bool is_of_local_package(const char* path, const char* file) {
  // A large stack has hundreds of packages, and as many libraries.
  static char without_any[PATH_MAX];
  char site[PATH_MAX] = "";
  strncat(site, path, (size_t)(file - path));
  const int folder =
      strcmp(site, without_any) != 0 ? open(site, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (folder < 0) return false;
  bool has_any = false;
  bool found = false;
  _Alignas(struct dirent64) char entries[4096];
  for (long size = 0;
       !found && (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long at = 0; !found && at < size; at += ((struct dirent64*)(entries + at))->d_reclen) {
      const char* name = ((struct dirent64*)(entries + at))->d_name;
      const int info =
          ends_with(name, ".dist-info") ? openat(folder, name, O_PATH | O_CLOEXEC) : -1;
      if (info < 0) continue;
      const bool local = whittle_is_local_package(info);
      has_any |= local;
      found = local && lists_file(info, file);
      close(info);
    }
  }
  close(folder);
  if (!has_any) memcpy(without_any, site, sizeof site);
  return found;
}

bool is_own_binary(const char* path) {
  if (g_is_test) find_prefix(path);
  g_is_test = false;
  for (const char* folder = g_folders; *folder != '\0'; folder += *folder == ':' ? 1 : 0) {
    const size_t length = strcspn(folder, ":");
    if (length > 0 && strncmp(path, folder, length) == 0) return true;
    folder += length;
  }
  const char* site = strstr(path, kSite);
  if (site != NULL) return !is_runtime(path) && is_of_local_package(path, site + strlen(kSite));
  return (starts_with(path, g_root) && path[strlen(g_root)] == '/') || is_installed_beside(path);
}

bool is_likely_a_tool(const char* path) {
  if (is_runtime(path) || is_one_of(name_of(path), "libgtest* libgmock* libCatch*") ||
      strstr(path, "/node_modules/") != NULL)
    return true;
  for (const char* slash = path;
       strstr(path, kSite) == NULL && (slash = strchr(slash + 1, '/')) != NULL;) {
    if (is_environment(path, (size_t)(slash + 1 - path))) return true;
  }
  return false;
}

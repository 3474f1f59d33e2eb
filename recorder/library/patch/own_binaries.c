#include "library/patch/own_binaries.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "library/base/text.h"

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

static bool prefix_has(const char* name) {
  char path[PATH_MAX] = "";
  return append(path, sizeof path, g_prefix) && append(path, sizeof path, name) &&
         access(path, F_OK) == 0;
}

// A tool has none: one of the system's, or of an environment of packages.
static void find_prefix(const char* program) {
  if ((starts_with(program, "/usr/") && !starts_with(program, "/usr/local/")) ||
      is_one_of(name_of(program), "python* cmake ctest whittle*"))
    return;
  const char* bin = strstr(program, "/bin/");
  strncat(g_prefix, program, (size_t)((bin != NULL ? bin + 1 : name_of(program)) - program));
  if (g_prefix[1] == '\0' || prefix_has("conda-meta") || prefix_has("pyvenv.cfg"))
    g_prefix[0] = '\0';
}

// A runtime may be installed with the project. Its threads and its state would tie all tests.
static bool is_installed_beside(const char* path) {
  return g_prefix[0] != '\0' && starts_with(path, g_prefix) &&
         !starts_with(path + strlen(g_prefix), "cuda") &&
         !is_one_of(name_of(path),
                    "libamd* libhsa* libLLVM* libclang* libcuda* libnv* libomp* libgomp* "
                    "libstdc++* libgcc_s* libpython* libc.* libm.* ld-*");
}

bool is_own_binary(const char* path) {
  if (g_is_test) find_prefix(path);
  g_is_test = false;
  for (const char* folder = g_folders; *folder != '\0'; folder += *folder == ':' ? 1 : 0) {
    const size_t length = strcspn(folder, ":");
    if (length > 0 && strncmp(path, folder, length) == 0) return true;
    folder += length;
  }
  if (strstr(path, "/site-packages/") != NULL) return false;
  return (starts_with(path, g_root) && path[strlen(g_root)] == '/') || is_installed_beside(path);
}

#include "library/program/followable.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "format.h"
#include "library/base/elf.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/program/clients.h"
#include "library/program/paths.h"
#include "log_layout.h"

static char g_library[PATH_MAX];

void followable_start(void) {
  Dl_info self;
  if (dladdr((void*)followable_start, &self) != 0)
    append(g_library, sizeof g_library, self.dli_fname);
}

const char* library_path(void) { return g_library; }

static const char* why_elf_unfollowable(const char* path, const struct MappedElf* elf,
                                        bool* loadable) {
  bool dynamic = false;
  for (size_t i = 0; i < elf->count; ++i) {
    const ElfW(Phdr)* segment = &elf->segments[i];
    const unsigned char* bytes = elf_bytes(elf, segment->p_offset, segment->p_filesz);
    if (bytes == NULL) continue;
    if (segment->p_type == PT_INTERP && memmem(bytes, segment->p_filesz, "ld-linux", 8) == NULL)
      return "does not use glibc";
    if (segment->p_type == PT_NOTE && memmem(bytes, segment->p_filesz, "\4\0\0\0Go\0\0", 8) != NULL)
      return "is written in Go, which bypasses libc";
    if (segment->p_type != PT_INTERP) continue;
    dynamic = true;
    // Another glibc may refuse the library.
    struct stat linker;
    char program[PATH_MAX];
    if (bytes[segment->p_filesz - 1] == '\0' && stat((const char*)bytes, &linker) == 0 &&
        whittle_stamp(&linker) != g_log->linker && realpath(path, program) != NULL)
      log_record(kRecordAwaited, NULL, program);
  }
  // Each of valgrind's tools would load the library into its program, and report on it.
  if (!dynamic && ends_with(path, "-linux") && strstr(path, "valgrind") != NULL) {
    *loadable = false;
    return "is valgrind";
  }
  *loadable = elf->segments != NULL;
  return elf->segments == NULL ? "is 32-bit or for another machine" : dynamic ? NULL : "is static";
}

static const char* why_unfollowable(const char* path, bool* loadable, int depth) {
  struct stat info;
  if (stat(path, &info) != 0 || depth > 4) return NULL;
  if (((info.st_mode & S_ISUID) != 0 && info.st_uid != getuid()) ||
      ((info.st_mode & S_ISGID) != 0 && info.st_gid != getgid()) ||
      (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)) {
    *loadable = false;
    return "is setuid";
  }
  if (access(path, R_OK) != 0) return "cannot be read";
  const struct MappedElf elf = map_elf(path);
  const char* cause = NULL;
  char interpreter[256] = "";
  if (elf.size > SELFMAG && memcmp(elf.bytes, ELFMAG, SELFMAG) == 0) {
    cause = why_elf_unfollowable(path, &elf, loadable);
  } else if (elf.size > 2 && memcmp(elf.bytes, "#!", 2) == 0) {
    memcpy(interpreter, elf.bytes + 2,
           elf.size - 2 < sizeof interpreter ? elf.size - 2 : sizeof interpreter - 1);
  }
  unmap_elf(&elf);
  char* name = interpreter + strspn(interpreter, " \t");
  name[strcspn(name, " \t\r\n")] = '\0';
  if (name[0] == '\0') return cause;
  note_path(kRecordLook, AT_FDCWD, name);
  return why_unfollowable(name, loadable, depth + 1);
}

// The library starts before any of a program's own code. So a program that can load it and never
// reports was killed before it did anything.
const char* why_out_of_reach(char* const* environment) {
  const char* folder = value_in(environment, WHITTLE_FOLDER_VARIABLE "=");
  if (folder != NULL && strcmp(folder, g_folder) != 0) return "reports to another recorder";
  if (geteuid() != getuid() || getegid() != getgid())
    return "runs with other rights than its user's";
  return log_within_reach() && access(g_library, R_OK) == 0
             ? NULL
             : "has no room or right to load the recorder";
}

static bool only_tells_its_version(char* const* argv) {
  return count_of(argv) == 2 && is_one_of(argv[1], "--version --help");
}

// Such as `sudo apt-get install -y ninja-build`, which takes nothing from the project.
static bool only_installs_packages(char* const* argv) {
  const size_t count = count_of(argv);
  if (count == 0 || !is_one_of(argv[0], "sudo /usr/bin/sudo")) return false;
  size_t at = 1;
  while (at < count &&
         (is_one_of(argv[at], "-E -n env") || strstr(argv[at], "DEBIAN_") == argv[at]))
    ++at;
  if (at == count || !is_one_of(argv[at], "apt apt-get dnf yum")) return false;
  while (++at < count) {
    if (strpbrk(argv[at], "/*") != NULL || strstr(argv[at], ".rpm") != NULL ||
        is_one_of(argv[at], ". .. -c --config-file"))
      return false;
  }
  return true;
}

bool check_program(const char* path, char* const* argv, char* const* environment, bool* loadable) {
  // The linker loads this library when it runs a program, but not for the questions that `ldd`
  // asks.
  const bool linker = strstr(path, "/ld-linux-") != NULL && strstr(path, "64.so") != NULL;
  const char* cause = linker ? NULL : why_unfollowable(path, loadable, 0);
  const enum Client client = client_of(path, argv);
  if (cause != NULL && (client == kClientOfTheCi || client == kClientOfCompiles)) {
    // One that the project keeps counts whole. Another is the machine's, however new.
    if (path[0] != '/' || starts_with(path, g_log->root)) note_path(kRecordPath, AT_FDCWD, path);
    cause = NULL;
  }
  if (client == kClientOfTheCi || client == kClientOfCompiles) note_clients_files(client, argv);
  if (cause == NULL)
    cause = client == kClientOfContainers || client == kOtherClient ? "has its work done elsewhere"
                                                                    : why_out_of_reach(environment);
  if (cause != NULL && only_tells_its_version(argv)) {
    note_path(kRecordPath, AT_FDCWD, path);  // it may be the project's own, so all of it counts
  } else if (cause != NULL && !only_installs_packages(argv)) {
    log_record(kRecordUnfollowed, cause, path);
  }
  return cause == NULL;
}

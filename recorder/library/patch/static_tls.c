// With an audit library loaded, glibc sizes static thread-local storage before it has seen the
// program's libraries, and one that needs much of it (ThreadSanitizer, jemalloc) fails to load.
// Nothing of the program has run by then, so it is started again with room for what it needs.
#include "library/patch/static_tls.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "format.h"
#include "library/base/elf.h"
#include "library/base/text.h"
#include "library/log/scopes.h"

enum { kDefaultRoom = 512, kSlack = 1024 };
static const char kTunable[] = "glibc.rtld.optional_static_tls=";

static size_t static_tls_of(const struct link_map* object) {
  size_t count = 0;
  const ElfW(Phdr)* segments =
      has_dynamic_flag(object, DF_STATIC_TLS) ? segments_of(object, &count) : NULL;
  for (size_t i = 0; i < count; ++i) {
    if (segments[i].p_type == PT_TLS) return segments[i].p_memsz + segments[i].p_align;
  }
  return 0;
}

void make_room_for_tls(const struct link_map* object, char** argv, char** environment) {
  static size_t needed;
  const size_t own = static_tls_of(object);
  needed += own;
  size_t count = 0;
  const char* tunables = NULL;
  for (; environment[count] != NULL; ++count) {
    if (strncmp(environment[count], "GLIBC_TUNABLES=", 15) == 0) tunables = environment[count];
  }
  size_t room = kDefaultRoom;
  for (const char* at = tunables; at != NULL && (at = strstr(at, kTunable)) != NULL;)
    room = strtoul(at += sizeof kTunable - 1, NULL, 0);
  char program[PATH_MAX];
  if (own == 0 || needed <= room || getauxval(AT_BASE) == 0 ||
      realpath("/proc/self/exe", program) == NULL)
    return;

  char entry[PATH_MAX] = "";
  append(entry, sizeof entry, tunables != NULL ? tunables : "GLIBC_TUNABLES=");
  if (!append(entry, sizeof entry, tunables != NULL ? ":" : "") ||
      !append(entry, sizeof entry - 16, kTunable))
    return;
  append(entry, sizeof entry, "0x");
  append_hex(entry, sizeof entry, needed + kSlack, 8);
  char* changed[count + 2];
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    if (environment[i] != tunables) changed[kept++] = environment[i];
  }
  changed[kept] = entry;
  changed[kept + 1] = NULL;
  execve(program, argv, changed);
}

// With an audit library loaded, glibc aborts a program that has thread-local storage and needs no
// library, as Go's position-independent ones do. So that is started again without it.
void leave_if_without_libc(const struct link_map* program, char** argv, char** environment) {
  if (dynamic_entry(program, DT_NEEDED) != NULL) return;
  size_t count = getauxval(AT_PHNUM);
  const ElfW(Phdr)* segments = (const ElfW(Phdr)*)getauxval(AT_PHDR);
  while (count > 0 && segments[count - 1].p_type != PT_TLS) --count;
  char path[PATH_MAX];
  if (count == 0 || getauxval(AT_BASE) == 0 || realpath("/proc/self/exe", path) == NULL) return;
  log_record(kRecordUnfollowed, "does not use glibc", path);
  size_t kept = 0;
  for (char** entry = environment; *entry != NULL; ++entry) {
    if (!starts_with(*entry, "LD_AUDIT=")) environment[kept++] = *entry;
  }
  environment[kept] = NULL;
  execve(path, argv, environment);
}

#include "library/program/loaded.h"

#include <string.h>
#include <sys/stat.h>

#include "binary_id.h"
#include "format.h"
#include "library/base/elf.h"
#include "library/base/table.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "log_layout.h"

void note_binary(const char* path) {
  struct stat info;
  char text[256] = "";
  if (stat(path, &info) != 0) return;
  append_hex(text, sizeof text, whittle_stamp(&info), 16);
  append_hex(text, sizeof text, is_runner() ? 0 : current_scope(), 16);
  if (!log_first_time(text, path)) return;
  const struct MappedElf elf = map_elf(path);
  bool hashed = false;
  text[0] = '\0';
  for (size_t i = 0; i < elf.count; ++i) {
    const ElfW(Phdr)* segment = &elf.segments[i];
    const unsigned char* bytes = elf_bytes(&elf, segment->p_offset, segment->p_filesz);
    if (bytes != NULL && segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0 && !hashed) {
      append(text, sizeof text, " code:");
      append_hex(text, sizeof text, whittle_code_id(bytes, segment->p_filesz, segment->p_offset),
                 16);
      hashed = true;
    }
    const unsigned char* id = NULL;
    const size_t length = bytes != NULL && segment->p_type == PT_NOTE
                              ? whittle_build_id(bytes, segment->p_filesz, &id)
                              : 0;
    if (length > 0) append(text, sizeof text, " build:");
    for (size_t at = 0; at < length; ++at) append_hex(text, sizeof text, id[at], 2);
  }
  unmap_elf(&elf);
  log_record(kRecordBinary, text, path);
}

enum { kObjects = 4096 };
static struct {
  struct link_map* object;
  const char* path;
  uint64_t stamp;
} g_objects[kObjects];
static size_t g_object_count;
struct Entered {
  uintptr_t address;
  uint64_t record;  // its hash
  uintptr_t epoch;
};
static struct Table g_entered = {NULL, sizeof(struct Entered), 1 << 19};
static uintptr_t g_epoch = 1;  // addresses are reused once a library is closed

static bool g_unseen;

// Returns the hash of its record.
static uint64_t note_function(uintptr_t offset, size_t object) {
  char place[34] = "";
  append_hex(place, sizeof place, offset, 16);
  append(place, sizeof place, " ");
  append_hex(place, sizeof place, g_objects[object].stamp, 16);
  const char* path = g_objects[object].path != NULL ? g_objects[object].path : "";
  log_record((char)(kRecordHostFunction | (offset == 0 ? kForAllTests : 0)), place, path);
  return log_hash(kRecordHostFunction, place, path);
}

// The linker calls these three under its own lock. No function lies at offset 0, so it stands for
// any.
void host_functions_unseen(void) {
  g_unseen = true;
  for (size_t i = 0; i < g_object_count; ++i) note_function(0, i);
}

void host_object_opened(struct link_map* object, const char* path) {
  size_t index = 0;
  while (index < g_object_count && g_objects[index].object != NULL) ++index;
  if (index == kObjects) return;
  struct stat info;
  g_objects[index].path = keep_string(path);
  g_objects[index].stamp = stat(path, &info) == 0 ? whittle_stamp(&info) : 0;
  if (g_unseen) note_function(0, index);
  __atomic_store_n(&g_objects[index].object, object, __ATOMIC_RELEASE);
  if (index == g_object_count) __atomic_store_n(&g_object_count, index + 1, __ATOMIC_RELEASE);
}

void host_object_closed(struct link_map* object) {
  for (size_t i = 0; i < g_object_count; ++i) {
    if (g_objects[i].object == object)
      __atomic_store_n(&g_objects[i].object, NULL, __ATOMIC_RELEASE);
  }
  __atomic_add_fetch(&g_epoch, 1, __ATOMIC_RELAXED);
}

// A GPU runtime or a backtrace reads the process's own binaries, to no other end than running them.
bool is_loaded(const char* path) {
  const size_t count = __atomic_load_n(&g_object_count, __ATOMIC_ACQUIRE);
  for (size_t i = 0; i < count && (i == 0 || strstr(path, ".so") != NULL); ++i) {
    if (g_objects[i].path != NULL && strcmp(g_objects[i].path, path) == 0) return true;
  }
  return false;
}

void host_function_entered(void* function, void* caller) {
  (void)caller;
  const uintptr_t address = (uintptr_t)function;
  const uintptr_t epoch = __atomic_load_n(&g_epoch, __ATOMIC_RELAXED);
  struct Entered* known = table_row(&g_entered, address, true);
  if (known != NULL && __atomic_load_n(&known->epoch, __ATOMIC_ACQUIRE) == epoch) {
    use_record(known->record, false);
    return;
  }
  // It belongs to the object that starts nearest below it.
  size_t owner = 0;
  uintptr_t base = 0;
  for (size_t i = 0; i < __atomic_load_n(&g_object_count, __ATOMIC_ACQUIRE); ++i) {
    const struct link_map* object = __atomic_load_n(&g_objects[i].object, __ATOMIC_ACQUIRE);
    if (object == NULL || object->l_addr > address || object->l_addr < base) continue;
    base = object->l_addr;
    owner = i;
  }
  const uint64_t hash = note_function(address - base, owner);
  if (known == NULL) return;
  known->record = hash;
  __atomic_store_n(&known->epoch, epoch, __ATOMIC_RELEASE);
}

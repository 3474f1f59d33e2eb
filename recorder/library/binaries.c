// What can be told of a binary from its file, and which of its functions were entered.
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "binary_id.h"
#include "library.h"

#if defined(__x86_64__)
enum { kMachine = EM_X86_64 };
#else
enum { kMachine = EM_AARCH64 };
#endif

struct Image map_image(const char* path) {
  struct Image image = {0};
  struct stat info;
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return image;
  void* bytes = fstat(fd, &info) == 0 && S_ISREG(info.st_mode)
                    ? mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                    : MAP_FAILED;
  close(fd);
  if (bytes == MAP_FAILED) return image;
  image.bytes = bytes;
  image.size = (size_t)info.st_size;
  const ElfW(Ehdr)* header = bytes;
  if (image.size >= sizeof *header && memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
      header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == kMachine &&
      header->e_phoff <= image.size &&
      header->e_phnum * sizeof(ElfW(Phdr)) <= image.size - header->e_phoff) {
    image.segments = (const ElfW(Phdr)*)(image.bytes + header->e_phoff);
    image.count = header->e_phnum;
  }
  return image;
}

void unmap_image(const struct Image* image) {
  if (image->bytes != NULL) munmap((void*)image->bytes, image->size);
}

static const unsigned char* content(const struct Image* image, const ElfW(Phdr) * segment) {
  return segment->p_offset <= image->size && segment->p_filesz <= image->size - segment->p_offset
             ? image->bytes + segment->p_offset
             : NULL;
}

void note_binary(const char* path) {
  struct stat info;
  char text[256] = "";
  if (stat(path, &info) != 0) return;
  append_hex(text, sizeof text, whittle_stamp(&info), 16);
  append_hex(text, sizeof text, is_runner() ? 0 : g_scope, 16);
  if (!log_first_time(text, path)) return;
  const struct Image image = map_image(path);
  bool hashed = false;
  text[0] = '\0';
  for (size_t i = 0; i < image.count; ++i) {
    const ElfW(Phdr)* segment = &image.segments[i];
    const unsigned char* bytes = content(&image, segment);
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
  unmap_image(&image);
  log_record(kRecordBinary, text, path);
}

static const char* judge_elf(const char* path, const struct Image* image, bool* loadable) {
  bool dynamic = false;
  for (size_t i = 0; i < image->count; ++i) {
    const ElfW(Phdr)* segment = &image->segments[i];
    const unsigned char* bytes = content(image, segment);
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
      log_record(kRecordExpected, NULL, program);
  }
  // Each of valgrind's tools would load the library into its program, and report on it.
  if (!dynamic && ends_with(path, "-linux") && strstr(path, "valgrind") != NULL) {
    *loadable = false;
    return "is valgrind";
  }
  *loadable = image->segments != NULL;
  return image->segments == NULL ? "is 32-bit or for another machine"
         : dynamic               ? NULL
                                 : "is static";
}

static const char* judge(const char* path, bool* loadable, int depth) {
  struct stat info;
  if (stat(path, &info) != 0 || depth > 4) return NULL;
  if (((info.st_mode & S_ISUID) != 0 && info.st_uid != getuid()) ||
      ((info.st_mode & S_ISGID) != 0 && info.st_gid != getgid()) ||
      (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)) {
    *loadable = false;
    return "is setuid";
  }
  if (access(path, R_OK) != 0) return "cannot be read";
  const struct Image image = map_image(path);
  const char* cause = NULL;
  char interpreter[256] = "";
  if (image.size > SELFMAG && memcmp(image.bytes, ELFMAG, SELFMAG) == 0) {
    cause = judge_elf(path, &image, loadable);
  } else if (image.size > 2 && memcmp(image.bytes, "#!", 2) == 0) {
    memcpy(interpreter, image.bytes + 2,
           image.size - 2 < sizeof interpreter ? image.size - 2 : sizeof interpreter - 1);
  }
  unmap_image(&image);
  char* name = interpreter + strspn(interpreter, " \t");
  name[strcspn(name, " \t\r\n")] = '\0';
  if (name[0] == '\0') return cause;
  note_path(kRecordLook, AT_FDCWD, name);
  return judge(name, loadable, depth + 1);
}

const char* why_unfollowable(const char* path, bool* loadable) {
  *loadable = true;
  return judge(path, loadable, 0);
}

enum { kObjects = 4096 };
static struct {
  struct link_map* object;
  const char* path;
  uint64_t stamp;
} g_objects[kObjects];
static size_t g_object_count;
static struct Table g_entered = {NULL, 1 << 19};
static uintptr_t g_epoch = 1;  // addresses are reused once a library is closed

static bool g_unseen;

// Returns the hash of its record.
static uint64_t note_function(uintptr_t offset, size_t object) {
  char place[34] = "";
  append_hex(place, sizeof place, offset, 16);
  append(place, sizeof place, " ");
  append_hex(place, sizeof place, g_objects[object].stamp, 16);
  const char* path = g_objects[object].path != NULL ? g_objects[object].path : "";
  log_record((char)(kRecordHostFunction | (offset == 0 ? kForEverybody : 0)), place, path);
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
  struct Cell* cell = table_cell(&g_entered, address, true);
  if (cell != NULL && __atomic_load_n(&cell->value, __ATOMIC_ACQUIRE) == epoch) {
    use_record((uintptr_t)cell->name, false);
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
  if (cell == NULL) return;
  cell->name = (const char*)hash;
  __atomic_store_n(&cell->value, epoch, __ATOMIC_RELEASE);
}

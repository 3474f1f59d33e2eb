#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "library.h"

enum { kProbes = 32 };

struct WhittleLog* g_log;
char g_folder[PATH_MAX];
static char g_log_path[PATH_MAX];

bool log_open(const char* folder) {
  if (!append(g_folder, sizeof g_folder, folder) ||
      !append(g_log_path, sizeof g_log_path, folder) ||
      !append(g_log_path, sizeof g_log_path, "/" WHITTLE_LOG_NAME)) {
    return false;
  }
  // Under a limit on address space the job needs the room more, and shows up as a missing process.
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < 8 * (rlim_t)kLogSize) return false;
  const int fd = open(g_log_path, O_RDWR | O_CLOEXEC);
  if (fd < 0) return false;
  void* mapped = mmap(NULL, kLogSize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
  close(fd);
  if (mapped == MAP_FAILED) return false;
  madvise(mapped, kLogSize, MADV_RANDOM);
  g_log = mapped;
  return true;
}

void log_count(int64_t* counter, int64_t change) {
  __atomic_add_fetch(counter, change, __ATOMIC_SEQ_CST);
}

// Writing to a page with no disk behind it would kill the job with SIGBUS.
static bool make_room(uint64_t end) {
  const uint64_t allocated = __atomic_load_n(&g_log->allocated, __ATOMIC_ACQUIRE);
  if (end <= allocated) return true;
  uint64_t wanted = (end / kLogGrowth + 1) * kLogGrowth;
  struct rlimit limit;
  if (wanted > kLogSize || (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < wanted))
    return false;
  const int fd = open(g_log_path, O_RDWR | O_CLOEXEC);
  const bool grown =
      fd >= 0 && fallocate(fd, 0, (off_t)allocated, (off_t)(wanted - allocated)) == 0;
  if (fd >= 0) close(fd);
  for (uint64_t seen = allocated; grown && seen < wanted;) {
    if (__atomic_compare_exchange_n(&g_log->allocated, &seen, wanted, false, __ATOMIC_RELEASE,
                                    __ATOMIC_ACQUIRE))
      break;
  }
  return grown;
}

static uint64_t hash_of(char kind, const char* first, const char* second) {
  uint64_t hash = 0xcbf29ce484222325U ^ (unsigned char)kind;
  const char* parts[] = {first != NULL ? first : "", second};
  for (size_t i = 0; i < 2; ++i) {
    hash *= 0x100000001b3U;
    for (const char* c = parts[i]; *c != '\0'; ++c)
      hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
  }
  return hash | 1U;
}

// A full neighbourhood only means that the record is written again.
static bool was_seen(uint64_t hash, bool remember) {
  for (uint64_t i = 0; i < kProbes; ++i) {
    uint64_t* slot = &g_log->seen[((hash >> 24U) + i) % kLogSeenSlots];
    uint64_t found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (found == 0 &&
        (!remember || __atomic_compare_exchange_n(slot, &found, hash, false, __ATOMIC_RELEASE,
                                                  __ATOMIC_ACQUIRE)))
      return false;
    if (found == hash) return true;
  }
  return false;
}

bool log_first_time(const char* a, const char* b) { return !was_seen(hash_of(0, a, b), true); }

bool log_record(char kind, const char* first, const char* second) {
  const uint64_t hash = hash_of(kind, first, second);
  if (was_seen(hash, false)) return false;
  const size_t lead = first != NULL ? strlen(first) + 1 : 0;
  const size_t size = 2 + lead + strlen(second) + 1;
  const uint64_t start = __atomic_fetch_add(&g_log->used, size, __ATOMIC_RELAXED);
  if (!make_room(start + size)) {
    __atomic_store_n(&g_log->lost, 1, __ATOMIC_RELEASE);
    was_seen(hash, true);
    return false;
  }
  char* out = (char*)g_log + start;
  out[1] = kind;
  if (first != NULL) {
    memcpy(out + 2, first, lead);
    out[1 + lead] = '\t';
  }
  memcpy(out + 2 + lead, second, size - 2 - lead);
  __atomic_store_n(out, (char)kLogRecordMark, __ATOMIC_RELEASE);
  was_seen(hash, true);  // only now, so that a kill before here hides the record from nobody
  return true;
}

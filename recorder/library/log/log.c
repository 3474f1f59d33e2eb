#include "library/log/log.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "library/base/text.h"
#include "log_layout.h"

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
  const int fd = open(g_log_path, O_RDWR | O_CLOEXEC);
  if (fd < 0) return false;
  void* mapped = mmap(NULL, kLogMapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  if (mapped == MAP_FAILED) return false;
  madvise(mapped, kLogMapped, MADV_RANDOM);
  g_log = mapped;
  __atomic_store_n(&g_log->started, 1, __ATOMIC_RELAXED);
  return true;
}

bool log_within_reach(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < 2 * (rlim_t)kLogMapped) return false;
  const int fd = open(g_log_path, O_RDWR | O_CLOEXEC);
  return fd >= 0 && close(fd) == 0;
}

// `parts` start with the record's mark.
static bool store(const struct iovec* parts, int count) {
  size_t size = 0;
  for (int i = 0; i < count; ++i) size += parts[i].iov_len;
  const uint64_t start = __atomic_fetch_add(&g_log->used, size, __ATOMIC_RELAXED);
  if (start + size <= kLogMapped) {
    char* out = (char*)g_log + start + 1;
    for (int i = 1; i < count; ++i) out = mempcpy(out, parts[i].iov_base, parts[i].iov_len);
    __atomic_store_n((char*)g_log + start, (char)kLogRecordMark, __ATOMIC_RELEASE);
    return true;
  }
  // Writing past the limit on file size would kill the job.
  struct rlimit limit;
  if (start + size > kLogSize ||
      (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < start + size))
    return false;
  const int fd = open(g_log_path, O_WRONLY | O_CLOEXEC);
  if (fd < 0) return false;
  const bool written = pwritev(fd, parts, count, (off_t)start) == (ssize_t)size;
  close(fd);
  return written;
}

// A full neighbourhood only means that the record is written again.
bool log_has(uint64_t hash, bool remember) {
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

bool log_first_time(const char* a, const char* b) { return !log_has(log_hash(0, a, b), true); }

void log_write(char kind, const char* first, const char* second) {
  char head[] = {kLogRecordMark, kind};
  const struct iovec parts[] = {
      {head, 1},
      {head + 1, 1},
      {(void*)(first != NULL ? first : ""), first != NULL ? strlen(first) : 0},
      {"\t", first != NULL ? 1 : 0},
      {(void*)second, strlen(second) + 1}};
  if (!store(parts, sizeof parts / sizeof *parts))
    __atomic_store_n(&g_log->lost, 1, __ATOMIC_RELEASE);
}

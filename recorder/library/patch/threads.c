#include "library/patch/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "library/base/table.h"
#include "library/base/text.h"

enum { kTries = 20, kPauseMicroseconds = 100 };

uintptr_t g_main_thread;
static struct Table g_workers = {NULL, sizeof(uintptr_t), 1 << 16};  // by their ids
static bool g_too_many;

void note_worker(void) {
  if (table_row(&g_workers, (uintptr_t)syscall(SYS_gettid), true) == NULL) g_too_many = true;
}

static bool sleeps(int tasks, const char* id) {
  char path[32] = "";
  char status[128] = "";
  append(path, sizeof path, id);
  append(path, sizeof path, "/stat");
  const int fd = openat(tasks, path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return true;
  const char* state = read(fd, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
  close(fd);
  return state == NULL || state[2] != 'R';
}

enum Others { kIdle, kAwake, kWorking };

static enum Others state_of_others(void) {
  const int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (tasks < 0) return kWorking;
  const long self = syscall(SYS_gettid);
  enum Others found = g_too_many ? kWorking : kIdle;
  _Alignas(struct dirent64) char entries[2048];
  for (long size = 0; (size = syscall(SYS_getdents64, tasks, entries, sizeof entries)) > 0;) {
    for (long at = 0; at < size && found != kWorking;) {
      const struct dirent64* entry = (const struct dirent64*)(entries + at);
      const long id = strtol(entry->d_name, NULL, 10);
      at += entry->d_reclen;
      if (id == 0 || id == self) continue;
      // One that is awake may be about to start, or to end.
      if (!sleeps(tasks, entry->d_name)) {
        found = kAwake;
      } else if (table_row(&g_workers, (uintptr_t)id, false) != NULL) {
        found = kWorking;
      }
    }
  }
  close(tasks);
  return found;
}

bool other_threads_are_idle(void) {
  static int tries = kTries;  // a thread that never sleeps is waited for only once
  struct stat threads;
  if (stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3) return true;
  enum Others others = state_of_others();
  for (int i = 0; others == kAwake && i < tries; ++i) {
    usleep(kPauseMicroseconds);
    others = state_of_others();
  }
  tries = others == kAwake ? 0 : kTries;
  return others == kIdle;
}

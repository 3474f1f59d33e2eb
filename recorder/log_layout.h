// The live log: one file that every process of a job maps and appends to. It holds no descriptor
// open and buffers nothing, so neither close(), fork() nor SIGKILL can lose a record.
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#define WHITTLE_FOLDER_VARIABLE "WHITTLE_RECORDING"
#define WHITTLE_LOG_NAME "log"

enum {
  kLogSize = 256 << 20,  // of the mapping; the file grows as it is needed
  kLogGrowth = 1 << 20,
  kLogSeenSlots = 1 << 20,
  kLogRecordMark = 1,  // precedes each record, and is written last
};

struct WhittleLog {
  uint64_t used;       // bytes of the file, this header included
  uint64_t allocated;  // likewise
  uint64_t lost;
  int64_t launches;  // of programs that should report
  int64_t starts;    // of those that did
  int64_t pythons;
  int64_t monitored_pythons;
  char root[4096];
  char git[4096];                // the folder that holds the checkout's objects
  uint64_t seen[kLogSeenSlots];  // hashes of the records
};

// Tells a file from another that takes its path later.
static inline uint64_t whittle_stamp(const struct stat* file) {
  return file->st_ino ^ ((uint64_t)file->st_mtim.tv_nsec << 32U) ^
         ((uint64_t)file->st_size << 12U) ^ (uint64_t)file->st_mtim.tv_sec;
}

// The live log: one file that every process of a job maps and appends to. It holds no descriptor
// open and buffers nothing, so neither close(), fork() nor SIGKILL can lose a record.
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#define WHITTLE_FOLDER_VARIABLE "WHITTLE_RECORDING"
#define WHITTLE_LOG_NAME "log"

enum {
  kLogMapped = 16 << 20,  // it counts against a job's limit on memory, so the rest is not mapped
  kLogSize = 1 << 30,
  kLogSeenSlots = 1 << 20,
  kLogRecordMark = 1,  // precedes each record, and is written last
};

struct WhittleLog {
  uint64_t used;  // bytes of the file, this header included
  uint64_t lost;
  uint64_t started;  // set by the first process that loads the library
  uint64_t linker;   // the stamp of the dynamic linker that did so
  char root[4096];
  char git[4096];                // the folder that holds the checkout's objects
  uint64_t seen[kLogSeenSlots];  // hashes of the records
};

// Tells a file from another that takes its path later.
static inline uint64_t whittle_stamp(const struct stat* file) {
  return file->st_ino ^ ((uint64_t)file->st_mtim.tv_nsec << 32U) ^
         ((uint64_t)file->st_size << 12U) ^ (uint64_t)file->st_mtim.tv_sec;
}

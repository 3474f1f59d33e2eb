// The live log: one file that every process of a job maps and appends to. It holds no descriptor
// open and buffers nothing, so neither close(), fork() nor SIGKILL can lose a record.
#pragma once

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "format.h"

#define WHITTLE_FOLDER_VARIABLE "WHITTLE_RECORDING"
#define WHITTLE_SCOPE_VARIABLE "WHITTLE_SCOPE"
// Set for a native runner that the recorder has started itself: its name in runners.def, or
// "plain".
#define WHITTLE_RUNNER_VARIABLE "WHITTLE_RUNNER"
// The command is started by a copy of the recorder that has the library loaded, so that it is
// checked like any other.
#define WHITTLE_RELAY_FLAG "--relay"
// In place of a container's client, and of a container's command. containers/follow.h tells how.
#define WHITTLE_CLIENT_FLAG "--client"
// With no other flag than these, sudo runs a client in the same folder, and leaves its input alone.
#define WHITTLE_PLAIN_SUDO_FLAGS "-E --preserve-env -H --set-home -n --non-interactive"
#define WHITTLE_INSIDE_FLAG "--inside"
#define WHITTLE_LOG_NAME "log"

enum {
  kLogMapped = 16 << 20,  // it counts against a job's limit on memory, so the rest is not mapped
  kLogSize = 1 << 30,
  kLogSeenSlots = 1 << 20,
  kLogChildren = 1024,
  kLogCheckersSize = 4096,
  kLogRecordMark = 1,  // precedes each record, and is written last
};

// A process that a test started.
struct WhittleChild {
  uint64_t pid;
  uint64_t scope;
};

struct WhittleLog {
  uint64_t used;  // bytes of the file, this header included
  uint64_t lost;
  uint64_t started;      // set by the first process that loads the library
  uint64_t linker;       // the stamp of the dynamic linker that did so
  uint64_t per_test;     // each record's scopes are wanted
  uint64_t counters[2];  // of the runners' processes, and of their sessions
  struct WhittleChild children[kLogChildren];
  char recorder[4096];  // its program
  char root[4096];
  char git[4096];                   // the folder that holds the checkout's objects
  char checkers[kLogCheckersSize];  // as is_one_of() takes them
  uint64_t seen[kLogSeenSlots];     // hashes of the records
};

// Of a record's kind and text. `first` may be null.
static inline uint64_t log_hash(char kind, const char* first, const char* second) {
  uint64_t hash = (0xcbf29ce484222325U ^ (unsigned char)kind) * 0x100000001b3U;
  const char* const parts[] = {first ? first : "", first ? "\t" : "", second};
  for (int i = 0; i < 3; ++i) {
    for (const char* c = parts[i]; *c != '\0'; ++c)
      hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
  }
  return hash | 1U;
}

// A native runner's test is known by a hash of some words, which starts from 0.
static inline uint64_t whittle_add_word(uint64_t hash, const char* word) {
  return hash * 31 + whittle_checksum(word, strlen(word));
}

// The scope of a native runner's test, from a hash of its command or its name. The runner says that
// there is such a test by a file in the job's folder, named by that number.
static inline uint64_t whittle_test_scope(uint64_t hash) {
  return (hash >> 3U | (uint64_t)1 << 61U) & ~(uint64_t)1;
}

// Tells a file from another that takes its path later.
static inline uint64_t whittle_stamp(const struct stat* file) {
  return file->st_ino ^ ((uint64_t)file->st_mtim.tv_nsec << 32U) ^
         ((uint64_t)file->st_size << 12U) ^ (uint64_t)file->st_mtim.tv_sec;
}

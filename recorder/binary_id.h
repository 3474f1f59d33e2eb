// How a binary is recognised, in a build tree by the map and in memory by the recorder. Part of the
// recording format, and valid as both C and C++.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Hashes the end of a binary's first executable segment, which neither `strip` nor a new RPATH
// changes. `offset` is the segment's place in the file.
static inline uint64_t whittle_code_id(const unsigned char* segment, size_t size, uint64_t offset) {
  size_t start = size > 4096 ? size - 4096 : 0;
  if (offset + start < 1024) start = 1024 - (size_t)offset;  // past the ELF headers
  uint64_t hash = 0xcbf29ce484222325U ^ size;
  for (; start < size; ++start) hash = (hash ^ segment[start]) * 0x100000001b3U;
  return hash;
}

// Finds the GNU build id in a note segment. Returns its length, or 0.
static inline size_t whittle_build_id(const unsigned char* notes, size_t size,
                                      const unsigned char** id) {
  for (size_t at = 0; at + 16 <= size;) {
    uint32_t header[3];  // the sizes of the name and the value, and the type
    memcpy(header, notes + at, sizeof header);
    const size_t value = at + 12 + ((size_t)header[0] + 3) / 4 * 4;
    if (value > size || header[1] > size - value) return 0;
    if (header[2] == 3 && header[0] == 4 && memcmp(notes + at + 12, "GNU", 4) == 0) {
      *id = notes + value;
      return header[1];
    }
    at = value + ((size_t)header[1] + 3) / 4 * 4;
  }
  return 0;
}

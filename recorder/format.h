// The recording format, which docs/dev/formats.md describes. Valid as both C and C++.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define WHITTLE_RECORDING_MAGIC "whittle-recording 3"  // ends with the version, in one digit
#define WHITTLE_RECORDING_SUFFIX ".recording"

#if defined(__x86_64__)
#define WHITTLE_SYSTEM "linux-x86_64"
#elif defined(__aarch64__)
#define WHITTLE_SYSTEM "linux-aarch64"
#else
#define WHITTLE_SYSTEM "linux-other"
#endif

// A record is a kind, its text, and a NUL.
enum WhittleRecord {
#define RECORD(name, letter, form, meaning) kRecord##name = (letter),
#include "protocol.def"
};

enum WhittleCommand {
#define COMMAND(name, letter) kCommand##name = (letter),
#include "protocol.def"
};

enum {
#define NUMBER(name, value) k##name = (value),
#include "protocol.def"
};

#ifdef __cplusplus
#define WORD(name, text) inline constexpr char kWord##name[] = text;
#else
#define WORD(name, text) static const char kWord##name[] = text;
#endif
#include "protocol.def"

enum WhittleForm {
  kFormText = 0,
  kFormPath = 1,              // its last part is a path, which the library makes absolute
  kFormRead = 2 | kFormPath,  // of a file that was read, so the recording identifies its content
  kFormPair = 4,              // it has two parts, and a tab ends the first
  kFormUnsaved = 8,           // it is only in the live log
};

// The commands are here too, so that a letter which is used twice does not compile.
static inline int whittle_has_form(char kind, int wanted) {
  switch (kind) {
#define RECORD(name, letter, form, meaning) \
  case letter:                              \
    return ((form)&wanted) == wanted;
#define COMMAND(name, letter) case letter:
#include "protocol.def"
    default:
      return 0;
  }
}

static inline int whittle_has_two_parts(char kind) { return whittle_has_form(kind, kFormPair); }

// The id of a compile or a link starts with one of these.
enum { kIdOfCompile = 'c', kIdOfLink = 'l' };

// The writers of kRecordMade.
#define WHITTLE_BUILT "built"    // a compile, a link, CMake, or a builder of Python packages
#define WHITTLE_COPIED "copied"  // a program that only copies, packs or unpacks
#define WHITTLE_OTHER "other"

// A new TEST changes its file's initialiser, which every case has entered. So a map has one more
// fingerprint, of all that the initialisers do but register cases. A process whose cases are known
// one by one counts as having entered that in their place.
#define WHITTLE_START_UP "(start-up)"

static inline int whittle_starts_up(const char* symbol) {
  return strncmp(symbol, "_GLOBAL__sub_I_", 15) == 0 ||
         strncmp(symbol, "__cxx_global_var_init", 21) == 0 ||
         strncmp(symbol, "_Z41__static_initialization_and_destruction_0", 45) == 0 ||
         strstr(symbol, "_Test13AddToRegistryEv");
}

// Where the part of a symbol starts that Catch2 numbers afresh in each file; or null. A record has
// such a function's address after its name.
static inline const char* whittle_numbered_part(const char* symbol) {
  const char* old = strstr(symbol, "C_A_T_C_H_");
  return old ? old : strstr(symbol, "CATCH2_INTERNAL_TE");
}

// A function of a stripped binary goes by this mark and its address, in hexadecimal. The address 0
// stands for all those whose places the recorder could not know.
#define WHITTLE_ADDRESS_MARK "@"
#define WHITTLE_NO_ADDRESS WHITTLE_ADDRESS_MARK "0"

// The cause of a kRecordUnfollowed for `docker build`, whose inputs the Dockerfile tells.
#define WHITTLE_BUILDS_IMAGE "builds an image"

static inline uint64_t whittle_checksum(const char* bytes, size_t size) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (size_t i = 0; i < size; ++i) hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3U;
  return hash;
}

// Such a name may come from an argument or the environment, so too little is kept to recover it.
static inline uint32_t whittle_name_digest(const char* name, size_t size) {
  const uint64_t hash = whittle_checksum(name, size);
  return (uint32_t)(hash ^ (hash >> 32U));
}

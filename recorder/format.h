// The recording format, which docs/recording.md describes. Valid as both C and C++.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WHITTLE_RECORDING_MAGIC "whittle-recording 2"
#define WHITTLE_RECORDING_MAGIC_1 "whittle-recording 1"
#define WHITTLE_RECORDING_SUFFIX ".recording"

#if defined(__x86_64__)
#define WHITTLE_SYSTEM "linux-x86_64"
#elif defined(__aarch64__)
#define WHITTLE_SYSTEM "linux-aarch64"
#else
#define WHITTLE_SYSTEM "linux-other"
#endif

// A record is a kind, its text, and a NUL. Where the text has two parts, a tab ends the first.
enum WhittleRecord {
  kRecordField = '=',         // name, value
  kRecordPath = 'R',          // opened to be read; in version 1, also what the next three are for
  kRecordLook = 'S',          // examined, looked for, written, or loaded
  kRecordMoved = 'Y',         // read by a program that only copies or packs
  kRecordToolRead = 'V',      // the id of a compile or link, a file that it read
  kRecordCompile = 'Q',       // the id, its source
  kRecordToolOutput = 'W',    // the id, what it writes
  kRecordNames = 'F',         // a folder, with the names of all that is below it
  kRecordHistory = 'Z',       // what read git's own store: "git log", or another program's name
  kRecordPacked = 'w',        // a Python file that was read only to build or install a package
  kRecordMeasured = 'm',      // one that was read only to report its coverage
  kRecordEveryLine = 't',     // those two count as read, as under a coverage threshold
  kRecordUnwatched = 'J',     // a Python module whose functions were not watched; "/" for any
  kRecordExpected = 'e',      // only in the live log: a program that must be seen to start
  kRecordSubject = '@',       // the last part of each following record that has an empty one
  kRecordListed = 'L',        // a folder
  kRecordTree = 'T',          // a folder, with all that is below it
  kRecordImported = 'I',      // a Python module's file
  kRecordModuleSought = 'M',  // a folder and a module's name, as one path
  kRecordPython = 'P',        // qualified name, file
  kRecordExamined = 'X',      // qualified name, file
  kRecordImporter = 'K',      // the first name of what it imports, a Python file
  kRecordReflected = 'G',     // a Python module's file
  kRecordName = 'N',          // whittle_name_digest() of a name in Python code that is in no file
  kRecordModule = 'O',        // the dotted name of a loaded Python module
  kRecordBlob = 'D',          // git blob id, file
  kRecordWritten = 'd',       // the same, of a file in the checkout that the job wrote
  kRecordBinary = 'B',        // identities with spaces between them, file
  kRecordOpenedBinary = 'E',  // the same, of one that was read as data
  kRecordHostFunction = 'H',  // symbol, file; in the live log, an address and the file's stamp
  kRecordEntry = 'k',  // a symbol whose machine code was entered, file; "*" if the file was watched
  kRecordCudaKernel = 'C',
  kRecordRocmKernel = 'A',
  kRecordSettings = 'b',  // a pyproject.toml that a runner or packager read for its own tables
  kRecordMade = '>',      // who wrote it (see below), a file or folder
  kRecordTrait = 'z',     // a word for something that the work did; see evidence/facts.h
  kRecordReport = '%',    // a file that holds a report of coverage

  // These are only in a recording of single tests, which docs/recording.md describes.
  kRecordTest = 'j',       // "digest scope outcome milliseconds leaves", the test's id
  kRecordScope = 'u',      // a scope, the gaps between the numbers of the records that it used
  kRecordUses = 'v',       // only in the live log: a scope and hashes of records, in hexadecimal
  kRecordFollows = 'f',    // a scope whose work counts for whoever used this record
  kRecordHosted = 'h',     // like kRecordImported, by a runner for all its tests
  kRecordCollected = 'g',  // a Python file that a runner searched for tests
  kRecordCreated = 'o',    // a file that was written anew
  kRecordAltered = 'a',    // one that was opened to be changed
  kRecordGraph = 'y',      // "made" or "replayed", what: a GPU "graph" or "compiled" Python
  kRecordRunner = 'r',     // "started" or "ended", the runner's number in the job
  kRecordNoTests = 'x',    // why single tests cannot be told apart

  kRecordUnfollowed = 'U',  // cause, program
  kRecordProblem = '!',
  kRecordEnd = '$',  // the FNV-1a of all the bytes before it, in decimal
};

static inline int whittle_has_two_parts(char kind) {
  return kind == kRecordField || kind == kRecordPython || kind == kRecordBlob ||
         kind == kRecordWritten || kind == kRecordBinary || kind == kRecordHostFunction ||
         kind == kRecordUnfollowed || kind == kRecordImporter || kind == kRecordExamined ||
         kind == kRecordToolRead || kind == kRecordCompile || kind == kRecordToolOutput ||
         kind == kRecordOpenedBinary || kind == kRecordEntry || kind == kRecordTest ||
         kind == kRecordScope || kind == kRecordRunner || kind == kRecordGraph ||
         kind == kRecordMade;
}

// The writers of kRecordMade.
#define WHITTLE_BUILT "built"    // a compile, a link, CMake, or a builder of Python packages
#define WHITTLE_COPIED "copied"  // a program that only copies, packs or unpacks
#define WHITTLE_OTHER "other"

// Scope 0 is everybody's work. An odd scope is that of the processes that the one before it
// started.
enum WhittleScope {
  kScopeOfFolders = 2,   // a runner looks for test files
  kScopeOfCheckers = 5,  // a linter or a type checker runs, whose result no test can use
};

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

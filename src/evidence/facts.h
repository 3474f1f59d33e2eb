#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/bitmap.h"
#include "base/bytes.h"
#include "evidence/table.h"

namespace whittle::evidence {

// What a recording can say of a subject. The numbers are stored, so they never change.
enum class Fact : uint8_t {
  Launched = 1,             // a kernel's normalised symbol
  Loaded = 2,               // a binary's file name
  Read = 3,                 // a file, as data
  Imported = 4,             // a Python module's file; or its folder, with a trailing slash
  LookedFor = 5,            // a path that was looked for
  Listed = 6,               // a folder
  EnteredPython = 7,        // a module's file, with a function's qualified name
  EnteredInstrumented = 8,  // a binary's file name, with a function's symbol, or "?" if it has none
  Reflected = 9,       // a module's file, whose names were searched or looked up by a computed name
  Named = 10,          // name_digest() of a name in Python code that is in no file; or kAnyName
  ModuleLoaded = 11,   // the dotted name of a Python module that loaded without failing
  SignatureRead = 12,  // like EnteredPython, for a function whose signature or kind was asked for
  Traced = 13,         // the last name of a kernel whose symbol a profiler did not give
  Compiled = 14,       // a file that was read for nothing but the compiles that a map lists
  ProductRead =
      15,  // the name of a file that a build made, read as data; "" for some object or archive
  ProductCopied = 16,   // the same, if it was only copied, packed, or linked as the map says
  History = 17,         // with no subject, what read git's history: "git log"
  ModulePackaged = 18,  // a module's file that was read only to pack it, or to report its coverage
  // Only in a recording of single tests. Whoever has Imported was in a process that did.
  RanImport = 19,  // a module's file, whose import was this test's own work, or a script's
  Collected = 20,  // a test module's file
  // 21 was stored by 2.0, and is not asked for.
  Wrote = 24,  // with no subject: a file in the checkout, which a later step may be given
  Trait = 25,  // one of the words below
  // These are in any recording.
  // Like EnteredInstrumented, for the machine code of a symbol, and so not for what was inlined
  // from it.
  // "?" if the binary was not watched.
  EnteredPatched = 26,
  Settings = 22,  // a file that says what to build or install; with no name, a packager read it
  Metadata = 23,  // distribution_name() of an installed package whose metadata was read
  Received = 27,  // a producer's key, with kDerived, kDerivedOutside or kShipped
  BuiltElsewhere = 28,  // with no subject, the name of a product that no recorded step made
  // These three are like EnteredPython, for a function or a class; LookedUp by name_digest().
  DocstringRead = 40,
  SourceRead = 41,
  LookedUp = 42,
  Unwatched = 43,  // a module's file, whose functions some tests ran unseen; "" for any module's
  // What an import's statements did, in a recording of single tests. Parts are joined by joined().
  UsedAtImport = 44,  // another fact's number, subject and name, with a module and a statement's id
  LeftAtImport = 45,  // a module and a statement's id, with a module and a name that it changed
  LeftByCall = 46,    // the same for the name of what such a statement calls or derives from
  ExpectedWrite = 47,  // a module's file name, or "" for a test, with the digest of a write
  // The subject of a UsedAtImport, with the work through which tests have that fact and not by
  // their own.
  Inherited = 48,
  SetsUp = 49,  // a module, one of whose statements changed what any test may meet
  // With no subject, a Distribution record: its two parts, with a space between them.
  Installed = 60,
  Reached = 61,     // with no subject, a name that an installed package provides, or might
  Tied = 70,        // with no subject, the first of some tests that hand state to each other
  InEveryJob = 71,  // kUneven or kDivided, with a test that is not dealt to one job
  CameAcross = 72,  // a file that has Read only since a runner saw it while it looked for tests
};

// In place of the module of a LeftAtImport, for what any test may meet.
constexpr std::string_view kOfNoModule;
// After the name of such a thing, if the job compares its value with the recording's.
constexpr std::string_view kChecked = " =";
std::string joined(std::string_view first, std::string_view second);
std::pair<std::string_view, std::string_view> parts_of(std::string_view both);
// The subject of a UsedAtImport.
std::string use_of(Fact fact, std::string_view subject, std::string_view name);

// The step ran Python code from outside the repository that imports the repository's.
constexpr std::string_view kAnyName = "*";
// As the name of a LookedUp: the module was imported by a computed name, and so kept as a value.
constexpr std::string_view kByName = "(module)";
// Or its import was tried, and failed.
constexpr std::string_view kFailedToLoad = "(failed)";
// As the name of a Settings: a test runner took its own tables from this pyproject.toml.
constexpr std::string_view kOfRunner = "runner";
// Or the job's packages had the versions that this file pins, and so may have come from it.
constexpr std::string_view kAgreed = "agreed";
// After the name of a SignatureRead: it was only asked whether it is a generator or a coroutine.
constexpr std::string_view kOnlyKind = "?";
constexpr std::string_view kReadDocstring = "docstring";
constexpr std::string_view kReadSignature = "signature";
constexpr std::string_view kRaisedTypeError = "TypeError";
constexpr std::string_view kReadLineNumber = "line number";
constexpr std::string_view kImportedModule = "imported";
constexpr std::string_view kFilledCache = "filled";
constexpr std::string_view kRanPytest = "pytest";  // and told its tests apart
constexpr std::string_view kLeftValue = "sets up";
constexpr std::string_view kFailedTest = "failed";
// With a name: its chain of tests that draw from one seed, a space, and its place there.
constexpr std::string_view kDrewNumbers = "draws";
// These three serve only for a pull request's own recordings.
constexpr std::string_view kLeftOutTest = "left out";
constexpr std::string_view kSurprised = "surprised";  // with kAnyName if no one test did
constexpr std::string_view kGround = "ground";        // with that of a job's plan
constexpr std::string_view kRanTest = "test ran";
constexpr std::string_view kSkippedTest = "test skipped";

constexpr std::string_view kUneven = "uneven";    // only some of the step's jobs collected it
constexpr std::string_view kDivided = "divided";  // it is a program whose own cases are dealt

// The step used a file that the producer may have made of any source, in a way that no map follows.
constexpr std::string_view kDerived = "derived";
// The same, where no comparison of builds sees the file.
constexpr std::string_view kDerivedOutside = "derived outside";
// It used any file that the producer put there, such as an installed library.
constexpr std::string_view kShipped = "shipped";
std::string name_digest(std::string_view name);
// As the runner in a job works it out.
std::string job_digest(std::string_view text);
// Lower case, with `_` for each `-` and `.`.
std::string distribution_name(std::string_view name);

using FactVisitor =
    std::function<void(Fact, std::string_view subject, std::string_view name, const Bitmap&)>;

// Which recordings, or which tests of one, saw each (fact, subject, name), in the form that can be
// added to.
class FactTable {
 public:
  Bitmap& at(Fact fact, std::string_view subject, std::string_view name = "");
  bool has(Fact fact, std::string_view subject, std::string_view name = "") const;
  std::vector<std::string> names(Fact fact, std::string_view subject) const;
  TableWriter writer() const;
  void for_each(const FactVisitor& visit) const;

 private:
  std::unordered_map<std::string, std::map<std::string, Bitmap, std::less<>>> subjects_;
};

// Which tests of each recording saw each (fact, subject, name). There can be millions of such sets,
// so they are kept packed, and cannot be looked up.
class TestFacts {
 public:
  class Row {
   public:
    void add(size_t recording, const Bitmap& tests);
    size_t size() const { return size_ + tests_.bytes().size(); }
    // As stored: each recording once, in order.
    std::string encode() const;

   private:
    // Pairs of a recording, which may come more than once, and its tests. They are in small pieces,
    // since strings that double would waste half of the memory.
    std::vector<std::string> pieces_;
    size_t size_ = 0;
    size_t recording_ = 0;
    Bitmap tests_;  // the last pair, which is still added to
  };

  // The recording must have each fact that a test is added to.
  Row& at(Fact fact, std::string_view subject, std::string_view name = "");
  void add(size_t recording, Fact fact, std::string_view subject, std::string_view name,
           const Bitmap& tests);
  TableWriter writer() const;

 private:
  std::unordered_map<std::string, std::map<std::string, Row, std::less<>>> subjects_;
};

// The same tables as stored. Look-ups throw Error if a shard proves malformed.
//
// An answer has a bit for each recording, and after those a bit for each test. So whatever follows
// a change to recordings follows it to their tests as well.
class StoredFacts {
 public:
  struct Named {
    std::string_view name;
    std::string_view recordings;
    std::string_view tests;
  };

  StoredFacts() = default;
  // `test_counts` has a number for each recording.
  StoredFacts(StoredTable recordings, StoredTable tests, const std::vector<size_t>& test_counts);

  Bitmap who(Fact fact, std::string_view subject, std::string_view name = "") const;
  std::vector<Named> names(Fact fact, std::string_view subject) const;
  Bitmap who(const Named& named) const;

  bool has_tests() const { return !tests_.empty(); }
  // The bits of a recording's tests run from the first up to the second.
  std::pair<size_t, size_t> bits_of_tests(size_t recording) const { return places_.at(recording); }
  // `who` without its tests; and with all the tests of its recordings.
  Bitmap recordings_in(const Bitmap& who) const { return who & Bitmap::range(0, places_.size()); }
  Bitmap with_all_tests(Bitmap who) const;

  // These give bits of recordings alone, and of one recording's tests from 0.
  void for_each(const FactVisitor& visit) const;
  using TestsByRecording = std::vector<std::pair<size_t, Bitmap>>;
  void for_each_of_tests(
      const std::function<void(Fact, std::string_view subject, std::string_view name,
                               const TestsByRecording&)>& visit) const;

 private:
  template <class Visit>
  void split(std::string_view tests, const Visit& visit) const;

  StoredTable table_;
  StoredTable tests_;
  std::vector<std::pair<size_t, size_t>> places_;  // each starts at a whole byte
};

}  // namespace whittle::evidence

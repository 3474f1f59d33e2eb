#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/build_map.h"
#include "evidence/facts.h"
#include "evidence/ledger.h"
#include "evidence/suite.h"

namespace whittle::evidence {

// The kinds of code that a recording would have seen, even if none ran. The bits are stored.
enum Coverage : uint32_t {
  kCudaKernels = 1,
  kRocmKernels = 2,
  kFiles = 4,  // and loaded binaries and imported modules
  kHostFunctions = 8,
  kPythonFunctions = 16,
  kTraceOnly = 32,  // from a profiler: it stands beside the step's recording, and only adds
  // What reflection reached, by its object; and with single tests, what each statement of an import
  // did.
  kPythonStatements = 128,
  kHostEntries = 64,  // Fact::EnteredPatched
};

inline uint32_t kernels_of(std::string_view backend) {
  return backend == "cuda" ? kCudaKernels : backend == "rocm" ? kRocmKernels : 0U;
}

constexpr std::string_view kDefaultVariant = "1";

constexpr std::string_view kUsualSystem = "linux-x86_64";

// Why a recording can only add steps. The numbers are stored, so they never change.
enum class UnusableReason : uint8_t {
  Unstated = 0,  // by the tool or the release that made it
  JobFailed = 1,
  JobsMissing = 2,
  Torn = 3,
  DirtyCheckout = 4,
  UnfollowedProgram = 5,
  RecordsLost = 6,
  Stale = 7,
  TestsMissing = 8,   // it left tests out, and no earlier recording covers them
  TestsSkipped = 9,   // every test skipped itself
  AsksForEvent = 10,  // it may do other work in a pull request
};

// All the jobs of one step, target and variant. What they touched is in the fact table.
struct Recording {
  std::string step;
  std::string target;
  std::string variant{kDefaultVariant};
  std::string commit;     // at which it is known to be fresh
  std::string made_at;    // the commit that really ran
  int64_t made_time = 0;  // the date of `made_at`, in seconds; 0 if only `commit` can tell
  std::string problem;    // why it can only add steps; "" if it is usable
  uint32_t covers = 0;
  uint32_t launched = 0;  // the kernel bits of `covers` for which it launched something
  bool read_most_files = false;
  uint64_t milliseconds = 0;                       // summed over its jobs; 0 if not known
  UnusableReason flaw = UnusableReason::Unstated;  // the kind of `problem`
  Strings systems{std::string(kUsualSystem)};      // that its jobs ran on
  std::optional<Suite> suite{};
  bool flaky = false;  // a job failed, and then passed; it is not stored

  // The first problem stands.
  void mark_unusable(UnusableReason kind, const std::string& why) {
    if (!problem.empty()) return;
    flaw = kind;
    problem = why;
  }
};

// Work that failed where its recording would have skipped it, and the files to blame.
struct Miss {
  std::string step;
  std::string variant;
  uint64_t definition = 0;  // of the step; with another, the gap is taken to be fixed
  int64_t time = 0;         // the date of the commit at which it was found
  std::string account;      // for a person; it is not stored
  Strings paths{};
  std::vector<uint64_t> tests{};  // their digests; none if it was the step
};

struct Generation {
  std::string commit;
  std::vector<Recording> recordings;  // a fact's bitmap indexes these
  std::vector<BuildMap> maps;
  std::map<std::string, uint64_t> definitions;  // of each step, as `collect` saw it
  std::vector<Miss> misses{};
  Ledger ledger{};
};

struct Evidence : Generation {
  StoredFacts facts;
  StoredTable names;  // the index of Python names, as of `commit`
  StoredTable test_ids;

  // Of a recording's tests, in their order.
  std::vector<std::string_view> ids_of_tests(size_t recording) const;
};

// A generation being put together.
struct EvidenceBuilder : Generation {
  int64_t time = 0;  // the date of its commit, for the store's index; 0 if it is not known
  FactTable facts;
  Table names;
  // By recording.
  TestFacts test_facts;
  std::map<size_t, Strings> test_ids;

  // Copies the recordings of `older` that `wanted` picks, with their facts and tests. Returns the
  // index of the first copy.
  size_t adopt(const Evidence& older, const Bitmap& wanted);
};

EvidenceBuilder copy_of(const Evidence& evidence);

}  // namespace whittle::evidence

#pragma once

#include "select/build_diff.h"
#include "select/declared_use.h"

namespace whittle::select {

// Why a step's recording cannot speak for a changed file.
enum class CoverageGap : uint8_t {
  None,
  NoEvidence,
  Unusable,  // it is not usable
  ReadByCi,
  Unmapped,
  MapIncomplete,
  MapOfOtherCommit,
  OtherBackend,
  KernelsUncovered,
  HostUncovered,
  HostUntraceable,
  BuildUnused,
  UnknownFile,
  BuiltElsewhere,
  DeclaredData,
  OnlyKernels,
  Producer,
};

// What the recordings say of one changed file.
class FileEvidence {
 public:
  struct Hit {
    size_t step;
    const lang::Touch* touch;
    size_t seen_by;  // the step itself, or one of its producers
  };

  // If `lenient`, a touch that most recorded steps have is overlooked.
  FileEvidence(const Inputs& inputs, const ChangeSet& changes, const StepRecordings& recorded,
               const lang::FileImpact& file, const DeclaredUse& declared_use, bool lenient,
               const BuildDiffScope* diff_scope = nullptr);

  // The first for each step that is touched.
  const std::vector<Hit>& hits() const { return hits_; }
  bool touches(size_t step) const { return touched_.test(step); }

  // These are known only if the subject is tests.
  struct TestHit {
    const lang::Touch* touch;
    Bitmap tests;  // as the evidence numbers them
  };
  const std::vector<TestHit>& test_hits() const { return test_hits_; }
  // True if a step whose output it may use is touched, which may matter to any of its tests.
  bool touches_producer_of(size_t step) const { return producer_hit_.test(step); }

  // `declared`: the step declares the path, which asks more of its recording.
  CoverageGap gap(size_t step, bool declared) const;
  std::string describe(CoverageGap gap, size_t step) const;

  // True if some recording or trusted map has the file.
  bool knows_file() const { return known_ || compared_ || mapped(); }
  const BuildDiffScope* diff_scope() const { return diff_scope_; }
  bool mapped() const;
  bool mapped_for(size_t step) const;

 private:
  void classify();
  void find_hits(const lang::Touch& touch, bool lenient);
  void find_test_hits(const lang::Touch& touch, const Bitmap& who,
                      const std::vector<size_t>& steps);
  bool is_built_in(const lang::FileImpact& file) const;
  bool escapes_build_diff(size_t builder, size_t consumer) const;
  bool is_no_source(size_t step) const;
  bool unread_file_is_safe(size_t step) const;
  bool is_only_built(evidence::Fact fact, size_t producer, size_t consumer) const;
  bool imports_package(size_t step) const;
  CoverageGap own_gap(size_t step, bool declared) const;
  CoverageGap gap_in_build(size_t step, const lang::BuildImpact& build, bool declared) const;
  bool producer_output_unknown(size_t step, const DeclaredUse& declared_use) const;

  const Inputs& in_;
  const StepRecordings& recorded_;
  const lang::FileImpact& file_;
  const BuildDiffScope* diff_scope_;  // null where the sources decide
  bool read_by_ci_;
  bool compared_ = false;
  bool known_ = false;
  bool module_ = false;  // recordings follow it by its imports
  bool data_ = false;    // or by its reads
  bool inert_ = false;
  bool data_kind_ = false;  // by its name
  std::vector<Hit> hits_;
  std::vector<TestHit> test_hits_;
  Bitmap touched_;
  Bitmap producer_hit_;
  Bitmap passed_on_;        // producers whose consumers are all touched
  Bitmap unknown_outputs_;  // nothing shows that their output stays the same
};

}  // namespace whittle::select

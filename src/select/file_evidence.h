#pragma once

#include "select/build_diff.h"
#include "select/declared_use.h"

namespace whittle::select {

// The rule by which a step's recording does not cover a changed file; none if it does.
using CoverageGap = std::optional<Rule>;

// What stays the same while every step is held against every path of one change set.
struct Context {
  const Inputs& in;
  const ChangeSet& changes;
  const StepRecordings& recorded;
  bool is_drift = false;
  StepSet spare_importers{};  // an edit that can only make an import raise does not hit these
  const BuildDiffScope* diff_scope = nullptr;  // null where the sources decide
};

// What the recordings say of one changed file.
class FileEvidence {
 public:
  struct Hit {
    size_t step;
    const lang::Touch* touch;
    size_t seen_by;  // the step itself, or one of its producers
  };

  FileEvidence(const Context& at, const lang::FileImpact& changed, const DeclaredUse& use);

  const lang::FileImpact& file;
  const DeclaredUse& declared_use;

  // The first for each step that is touched.
  const std::vector<Hit>& hits() const { return hits_; }
  bool touches(size_t step) const { return touched_.test(step); }

  // These are known only if the subject is tests.
  struct TestHit {
    const lang::Touch* touch;
    EvidenceTestSet tests;
  };
  const std::vector<TestHit>& test_hits() const { return test_hits_; }
  // True if a step whose output it may use is touched, which may matter to any of its tests.
  bool touches_producer_of(size_t step) const { return producer_hit_.test(step); }

  // `declared`: the step declares the path, which asks more of its recording.
  CoverageGap gap(size_t step, bool declared) const;

  // True if some recording or trusted map has the file.
  bool knows_file() const { return known_ || compared_ || mapped(); }
  bool mapped() const;
  bool mapped_for(size_t step) const;

 private:
  void classify();
  void find_hits(const lang::Touch& touch);
  void find_test_hits(const lang::Touch& touch, const StepRecordings::Users& users,
                      const std::vector<size_t>& steps);
  bool is_built_in() const;
  bool escapes_build_diff(size_t builder, size_t consumer) const;
  bool is_only_built(evidence::Fact fact, size_t producer, size_t consumer) const;
  bool imports_package(size_t step) const;
  bool is_unused_module(size_t step) const;
  CoverageGap own_gap(size_t step, bool declared) const;
  CoverageGap gap_in_maps(size_t step, bool declared) const;
  CoverageGap gap_of_unread_file(size_t step, bool declared) const;
  bool producer_output_unknown(size_t step) const;

  const Context& at_;
  const StepRecordings& recorded_;
  bool read_by_ci_;
  bool compared_ = false;
  bool known_ = false;
  bool module_ = false;  // recordings follow it by its imports
  bool data_ = false;    // or by its reads
  bool inert_ = false;
  bool data_kind_ = false;  // by its name
  std::vector<Hit> hits_;
  std::vector<TestHit> test_hits_;
  StepSet touched_;
  StepSet producer_hit_;
  StepSet passed_on_;        // producers whose consumers are all touched
  StepSet unknown_outputs_;  // nothing shows that their output stays the same
};

}  // namespace whittle::select

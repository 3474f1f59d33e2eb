#pragma once

#include "select/declarations.h"
#include "select/rebuilt.h"

namespace whittle::select {

// Why a step's recording cannot speak for a changed file.
enum class Doubt : uint8_t {
  None,
  NoEvidence,
  Standing,  // it is not whole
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
class Testimony {
 public:
  struct Sighting {
    size_t step;
    const lang::Touch* touch;
    size_t seen_by;  // the step itself, or one of its producers
  };

  // If `lenient`, a touch that most recorded steps have is overlooked.
  Testimony(const Inputs& inputs, const Span& span, const Witness& witness,
            const lang::FileImpact& file, const Declarations& declarations, bool lenient,
            const Comparison* comparison = nullptr);

  // The first for each step that is touched.
  const std::vector<Sighting>& sightings() const { return sightings_; }
  bool touches(size_t step) const { return touched_.test(step); }

  // These are known only if the witness speaks for tests.
  struct TestSighting {
    const lang::Touch* touch;
    Bitmap tests;  // as the evidence numbers them
  };
  const std::vector<TestSighting>& test_sightings() const { return test_sightings_; }
  // True if a step whose output it may use is touched, which may matter to any of its tests.
  bool touches_producer_of(size_t step) const { return fed_.test(step); }

  // `declared`: the step declares the path, which asks more of its recording.
  Doubt doubt(size_t step, bool declared) const;
  std::string describe(Doubt doubt, size_t step) const;

  // True if some recording or trusted map has the file.
  bool knows_file() const { return known_ || compared_ || mapped(); }
  const Comparison* comparison() const { return comparison_; }
  bool mapped() const;
  bool mapped_for(size_t step) const;

 private:
  void classify();
  void sight(const lang::Touch& touch, bool lenient);
  void sight_tests(const lang::Touch& touch, const Bitmap& who, const std::vector<size_t>& steps);
  bool is_built_in(const lang::FileImpact& file) const;
  bool escapes_comparison(size_t builder, size_t consumer) const;
  bool is_no_source(size_t step) const;
  bool is_beyond_reach(size_t step) const;
  bool is_only_built(evidence::Fact fact, size_t producer, size_t consumer) const;
  bool imports_package(size_t step) const;
  Doubt own_doubt(size_t step, bool declared) const;
  Doubt doubt_of_build(size_t step, const lang::BuildImpact& build, bool declared) const;
  bool is_silent_producer(size_t step, const Declarations& declarations) const;

  const Inputs& in_;
  const Witness& witness_;
  const lang::FileImpact& file_;
  const Comparison* comparison_;  // null where the sources decide
  bool read_by_ci_;
  bool compared_ = false;
  bool known_ = false;
  bool module_ = false;  // recordings follow it by its imports
  bool data_ = false;    // or by its reads
  bool inert_ = false;
  bool data_kind_ = false;  // by its name
  std::vector<Sighting> sightings_;
  std::vector<TestSighting> test_sightings_;
  Bitmap touched_;
  Bitmap fed_;
  Bitmap passed_on_;         // producers whose consumers are all touched
  Bitmap silent_producers_;  // nothing shows that their output stays the same
};

}  // namespace whittle::select

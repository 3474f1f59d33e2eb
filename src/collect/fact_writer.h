#pragma once

#include "collect/test_attribution.h"

namespace whittle::collect {

// Writes down a job's facts: for its recording, and for the tests that the present record is of.
class FactWriter {
 public:
  // Throws Error.
  FactWriter(const RecordingFile& file, evidence::EvidenceBuilder& draft, size_t recording,
             SuiteTally& suite);

  // Visits the file's records, each as the present one.
  void for_each(const std::function<void(char, std::string_view, std::string_view)>& visit);
  // What is noted in here counts for every test.
  void for_all_tests(const std::function<void()>& work);

  void add(evidence::Fact fact, std::string_view subject, std::string_view name = "");
  // For a fact that the recording has already.
  void add_to_tests(evidence::Fact fact, std::string_view subject, std::string_view name = "");
  // A fact that is added so often that it pays to look it up once.
  struct Slot {
    Bitmap* recordings = nullptr;
    evidence::TestFacts::Row* tests = nullptr;
  };
  Slot slot(evidence::Fact fact, std::string_view subject, std::string_view name = "");
  void add(const Slot& slot);
  // Notes the shared work through which tests have this fact of the present record.
  void add_heirs(evidence::Fact fact, std::string_view subject, std::string_view name);
  // The statements of imports that used the present record.
  std::vector<TestAttribution::Statement> statements() const;
  // For the tests in whose process that statement ran.
  void add_for(const TestAttribution::Statement& statement, evidence::Fact fact,
               std::string_view subject, std::string_view name);

  bool is_everybodys() { return !attribution_ || present().all_tests; }
  // True for the work of a linter, whose result no test can use.
  bool is_nobodys() { return attribution_ && !present().all_tests && !present().tests.any(); }
  bool is_of_search() const { return attribution_ && attribution_->is_of_search(record_); }
  bool has_tests() const { return attribution_.has_value(); }

 private:
  const TestAttribution::Of& present();
  const Bitmap& tests_of(const TestAttribution::Of& of) const {
    return of.all_tests ? attribution_->all() : of.tests;
  }

  const RecordingFile& file_;
  evidence::EvidenceBuilder& draft_;
  size_t recording_;
  std::optional<TestAttribution> attribution_;
  size_t record_ = 0;
  std::optional<TestAttribution::Of> present_;
};

}  // namespace whittle::collect

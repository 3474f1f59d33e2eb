#pragma once

#include <set>
#include <unordered_map>

#include "collect/recording_file.h"

namespace whittle::collect {

// A kRecordTest.
struct TestRun {
  enum class Outcome : uint8_t { Passed, Failed, Skipped, NotRun, LeftOut, Elsewhere };

  // Throws Error.
  TestRun(std::string_view fields, std::string_view test_id);

  std::string_view id;
  uint64_t digest = 0;
  uint64_t scope = 0;  // 0 if it did not start
  Outcome outcome = Outcome::NotRun;
  uint32_t milliseconds = 0;
  evidence::Leaves leaves = evidence::Leaves::Nothing;
};

// The tests of one step and variant, while the files of its jobs come in.
class SuiteTally {
 public:
  // Takes the file's tests and runners. Throws Error.
  void add(const RecordingFile& file);
  // Makes it unusable if the job may fail by what a runner printed.
  void follow_output(const RecordingFile& file, const Strings& show_output);
  size_t index_of(uint64_t digest) const { return indexes_.at(digest); }
  // The first problem stands.
  void mark_unusable(const std::string& why);
  void hand_on(const std::map<size_t, evidence::Leaves>& tests);
  // Each of these is some tests that must run in one job.
  void tie(std::vector<Bitmap> groups);

  // Gives the recording its suite, if its jobs recorded tests. Its `problem` must not yet say that
  // a job failed.
  void conclude(size_t recording, bool is_split, evidence::EvidenceBuilder& draft) const;

  const Bitmap& left_out() const { return left_out_; }
  // For jobs that are all alike: those that none of their attempts ran after all.
  Bitmap never_run() const { return has_several_runners_ ? left_out_ : left_out_ - ran_; }

  // That recording's suite, with no other use of the files.
  std::pair<std::optional<evidence::Suite>, Strings> suite_and_ids() const;

  // The names of the files that hold what a runner printed.
  const std::set<std::string>& logs() const { return logs_; }

  bool a_run_skipped = false;  // wholly
  bool any_skipped = false;
  bool any_ran = false;  // now, or in the recording that it was left out by

 private:
  size_t add(const TestRun& run);
  void mark_failures(evidence::Suite& suite) const;
  void add_facts(size_t recording, bool is_split, evidence::EvidenceBuilder& draft) const;

  evidence::Suite suite_;
  Strings ids_;
  std::unordered_map<uint64_t, size_t> indexes_;
  Bitmap left_out_;
  struct Outcomes {
    Bitmap passed;
    Bitmap failed;
  };
  std::map<std::pair<int64_t, std::string>, std::map<int64_t, Outcomes>> attempts_;  // by job
  Bitmap ran_;
  bool has_several_runners_ = false;
  std::set<std::string, std::less<>> surprising_;
  std::set<std::string> grounds_;
  Bitmap owned_;                   // that some job took for its own
  std::vector<Bitmap> collected_;  // by each job that came to its end
  std::vector<Bitmap> tied_;
  std::set<std::string, std::less<>> divided_;
  std::set<std::string> logs_;
  bool wanted_ = false;
};

}  // namespace whittle::collect

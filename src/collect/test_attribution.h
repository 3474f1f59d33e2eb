// Works out which tests each record of a job counts for.
//
// A scope is one test's work, or work that tests share. A record counts for the scopes that used
// it, and for all that follow one of those.
#pragma once

#include "collect/suites.h"

namespace whittle::collect {

class TestAttribution {
 public:
  struct Of {
    Bitmap tests;            // through scopes of their own
    bool all_tests = false;  // it is the work of all the job's tests
  };

  // Tests go by their indexes in `suite`, which has had the file. Throws Error.
  TestAttribution(const RecordingFile& file, const SuiteTally& suite);

  // Records are numbered from 0, not counting fields.
  Of of(size_t record) const;
  const Bitmap& all() const { return all_; }
  // The tests that wrote a file which another read.
  const Bitmap& handing_on() const { return handing_on_; }

 private:
  struct Record {
    char kind;
    std::string_view text;
    std::vector<uint32_t> users{};
  };
  struct Scope {
    uint64_t id;
    std::vector<uint32_t> follows{};
    std::optional<size_t> test{};
    Of followers{};
  };

  uint32_t scope(uint64_t id);
  void add_join_node(const std::vector<uint32_t>& users, const std::vector<uint32_t>& makers);
  void add_uses(uint32_t user, std::string_view gaps);
  void link_files();
  void link_graphs();
  void spread();
  void add_tests_of(const Scope& scope, char kind, Of& to) const;

  std::vector<Record> records_;
  std::vector<Scope> scopes_;
  std::unordered_map<uint64_t, uint32_t> indexes_;
  Bitmap all_;
  Bitmap handing_on_;
  bool hooked_ = false;  // the project's code ran while a runner looked for test files
};

}  // namespace whittle::collect

// Works out which tests each record of a job counts for.
//
// A scope is one test's work, or work that tests share. A record counts for the scopes that used
// it, and for all that follow one of those.
//
// Scope 8 is `test_a`'s, and follows 6, in which a fixture called `load`. So `load` counts for
// `test_a`. Another scope is line 9 of `shop.py`, which called `load` too. That counts for no test
// yet: it is kept as that statement's, and a decision follows what the statement binds.
#pragma once

#include <span>

#include "collect/suites.h"

namespace whittle::collect {

class TestAttribution {
 public:
  struct Of {
    Bitmap tests;            // through scopes of their own
    bool all_tests = false;  // it is the work of all the job's tests
  };

  struct Inheritance {
    std::string_view from;  // for a person
    Bitmap tests;
  };
  struct Statement {
    std::string_view file;
    int line = 0;
    const Of* importers = nullptr;
  };

  // Tests go by their indexes in `suite`, which has had the file. Throws Error.
  TestAttribution(const RecordingFile& file, const SuiteTally& suite);
  TestAttribution(const TestAttribution&) = delete;
  TestAttribution& operator=(const TestAttribution&) = delete;

  // Records are numbered from 0, not counting fields.
  Of of(size_t record) const;
  // True if a runner only looked at the path, while it searched for files of tests.
  bool is_of_search(size_t record) const;
  // The tests that did not use it themselves, each by the shared work through which it counts.
  std::vector<Inheritance> inherited(size_t record) const;
  // Those that used a record of Python's code or names, which of() then leaves out.
  std::vector<Statement> statements_of(size_t record) const;
  const Bitmap& all() const { return all_; }
  // The tests that were found to have left something only when another used it, as a file.
  const std::map<size_t, evidence::Leaves>& handing_on() const { return handing_on_; }
  // Each test that left state, with the tests that used it.
  std::vector<Bitmap> ties() const;

 private:
  struct Record {
    char kind;
    std::string_view first;
    std::string_view text;
    std::span<const uint32_t> users{};  // a part of `users_`
  };
  struct Scope {
    uint64_t id;
    std::vector<uint32_t> follows{};
    std::optional<size_t> test{};
    bool leaves_state = false;  // its test does
    Of followers{};
    bool is_followed = false;  // by any test
    std::string_view about{};
    bool is_copy = false;     // of a part of other scopes' work
    std::string_view file{};  // if it is a line of that module
  };

  uint32_t scope(uint64_t id);
  void add_join_node(const std::vector<uint32_t>& users, std::vector<uint32_t> makers);
  void find_users();
  void name_processes();
  void link_imports();
  void hand_on(uint32_t writer, evidence::Leaves leaves);
  void link_files();
  void link_graphs();
  void spread();
  void add_tests_of(const Scope& scope, char kind, Of& to) const;

  std::vector<Record> records_;
  std::vector<uint32_t> users_;
  std::vector<Scope> scopes_;
  std::unordered_map<uint64_t, uint32_t> indexes_;
  Bitmap all_;
  std::map<size_t, evidence::Leaves> handing_on_;
  bool hooked_ = false;  // the project's code ran while a runner looked for test files
};

}  // namespace whittle::collect

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "evidence/evidence.h"

namespace whittle::collect {

// One attempt at one job, as `whittle record` wrote it.
class RecordingFile {
 public:
  // Throws Error if it cannot be read at all.
  explicit RecordingFile(const std::string& path);
  RecordingFile(const RecordingFile&) = delete;
  RecordingFile& operator=(const RecordingFile&) = delete;

  std::string damage;  // if set, only the fields that were read can be believed
  int version = 0;
  std::string system{evidence::kUsualSystem};
  std::string step;
  std::string variant;
  std::string commit;
  std::string root;
  std::string job;
  std::string pull_request;
  std::string ground;  // of the plan by which it left tests out; see select/passed.cpp
  int64_t shard = 0;
  int64_t shards = 1;
  bool passed = false;
  bool crashed = false;
  bool python_functions = true;  // version 2 says it of each module instead
  bool entries = false;          // it says which binaries had their functions watched
  bool installers = false;       // it says which binaries came from an index of packages
  bool statements = false;       // it has the records of evidence::kPythonStatements
  bool tests = false;            // it tells single tests apart
  bool proposed_change = false;  // it was made in the build of a pull request
  bool every_line = false;       // it may fail by its coverage
  int64_t attempt = 1;
  int64_t started = 0;  // in milliseconds
  int64_t milliseconds = 0;

  struct Record {
    char kind;
    std::string_view first;  // "" for the kinds that have one part
    std::string_view text;
  };

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [kind, first, text] : records_) visit(kind, first, text);
  }

 private:
  void set_field(std::string_view name, std::string_view value);

  void split_records();

  std::string bytes_;
  std::vector<Record> records_;  // views of `bytes_`
};

}  // namespace whittle::collect

#pragma once

#include <map>
#include <set>
#include <tuple>

#include "collect/recording_file.h"

namespace whittle::collect {

// The jobs of one step and variant, and how each ended.
class Attempts {
 public:
  void add(const RecordingFile& file);

  // Gives the recording its time and systems. Says how many of the `expected` jobs reported, if not
  // all did.
  std::string conclude(size_t expected, evidence::Recording& recording) const;
  bool failed() const;

 private:
  // Several files share one if nothing tells their jobs apart, as with a matrix that has no names.
  struct Attempt {
    size_t files = 0;
    uint64_t milliseconds = 0;
    bool failed = false;
  };

  std::map<std::tuple<int64_t, int64_t, std::string>, std::map<int64_t, Attempt>> jobs_;
  std::set<std::string> systems_;
};

}  // namespace whittle::collect

// Builds past commits, so that `whittle try` judges them as CI would: by comparing builds.
//
// A commit adds an #include to ops.cpp. From its text, that may change all of libops.so. So a clone
// is configured with the user's own CMake cache, and built at that commit and at its parent. No
// function differs between the two, and no test of today's recording counts as run.
#pragma once

#include <chrono>

#include "evidence/evidence.h"
#include "job/one_command.h"
#include "select/inputs.h"

namespace whittle::job {

class PastBuilds {
 public:
  // `folders` are the user's builds, as they were mapped. No build is under way after `seconds`.
  PastBuilds(const OneCommand& command, Strings folders, size_t seconds);
  PastBuilds(const PastBuilds&) = delete;
  PastBuilds& operator=(const PastBuilds&) = delete;
  ~PastBuilds();

  // Nothing if either cannot be built in time. `today` has the map of the user's builds.
  std::optional<select::BuildDiff> compare(const std::string& base, const std::string& commit,
                                           const evidence::Evidence& today);
  // Why the first comparison that failed did; or "".
  const std::string& problem() const { return problem_; }

  // The maps of an earlier try may be of other builds.
  static void forget(const OneCommand& command);

 private:
  // These throw Error.
  evidence::BuildMap map_of(const std::string& commit);
  void build(const std::string& commit) const;
  std::string configuration_of(const std::string& folder) const;
  void run(const std::string& script, const std::string& what) const;

  std::string copy_of(const std::string& path) const;

  const OneCommand& command_;
  const Strings folders_;
  const std::string scratch_;
  const std::string clone_;
  const std::chrono::steady_clock::time_point deadline_;
  std::set<std::string> failed_;
  std::string problem_;
};

}  // namespace whittle::job

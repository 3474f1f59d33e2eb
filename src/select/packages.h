#pragma once

#include "select/step_recordings.h"

namespace whittle::select {

// Which installed packages one recorded job used.
class RecordedPackages {
 public:
  RecordedPackages(const evidence::StoredFacts& facts, size_t recording);

  // False only if the recording shows that the job did without it.
  bool may_use(const std::string& package) const;
  // True if one was installed from a folder or a file, as the project itself is.
  bool has_local() const { return has_local_; }
  // The digests of its sets of packages.
  std::set<std::string_view> environments() const;
  // Gives the job what it needs to compare its own packages with these.
  void tell(TestChoice& choice) const;

 private:
  const evidence::StoredFacts& facts_;
  size_t recording_;
  bool has_local_ = false;
  std::set<std::string_view> reached_;
  std::map<std::string_view, std::set<std::string_view>> used_;  // by environment
};

// Why a change to these packages runs every test of the step; "" if it does not.
std::string why_packages_matter(const StepRecordings& recorded, size_t step,
                                const Strings& packages);

}  // namespace whittle::select

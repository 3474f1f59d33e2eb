// The builds that a command on a laptop uses, which `whittle test` compares as CI would.
//
// The developer edits ops.cpp, runs ninja, and runs `whittle test -- ctest`. build/libops.so has
// changed, and so might run every test. But the last run mapped `build`, so a second map shows
// which functions differ. No job of whittle's made the build, so a step that did nothing stands for
// it, and whatever the maps do not cover still runs everything.
#pragma once

#include "job/one_command.h"
#include "select/inputs.h"

namespace whittle::job {

class LocalBuilds {
 public:
  // Takes those of the command's last run, and adds their step to its pipeline.
  explicit LocalBuilds(const OneCommand& command);

  // Maps them as they are now, and adds the comparison. Returns the files that it speaks for.
  std::set<std::string> compare(select::Inputs& inputs) const;
  // Adds those of the new recordings, and maps them all.
  void update();
  // Takes just these, or if there are none those of the new recordings, and maps them.
  void start_anew(const Strings& folders);

  const Strings& folders() const { return folders_; }
  // To collect with the new recordings.
  Strings maps() const;

 private:
  void write_pipeline() const;
  void keep_and_map() const;

  const OneCommand& command_;
  const std::string list_;
  const std::string map_;
  Strings folders_;
};

}  // namespace whittle::job

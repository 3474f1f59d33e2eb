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

// The outermost folders that CMake or Ninja made, and that hold a binary which the command loaded.
Strings builds_used(const OneCommand& command);
void map_builds(const OneCommand& command, const Strings& folders, const std::string& out);

class LocalBuilds {
 public:
  // Takes those of the command's last run, and adds their step to its pipeline.
  explicit LocalBuilds(const OneCommand& command);

  // Maps them as they are now, and adds the comparison. Returns the files that it speaks for.
  std::set<std::string> compare(select::Inputs& inputs) const;
  // Takes those of the new recordings. Returns the maps to collect with them.
  Strings update();

 private:
  void write_pipeline() const;

  const OneCommand& command_;
  const std::string list_;
  const std::string map_;
  Strings folders_;
};

}  // namespace whittle::job

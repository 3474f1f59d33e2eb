#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/tree.h"
#include "evidence/evidence.h"
#include "git/lines.h"

namespace whittle::impact {

// Something that a change affects, in the terms that recordings use.
struct Touch {
  evidence::Fact fact;
  std::string subject;
  std::string name{};
  std::string detail;           // what a step that has this fact did: "launched scale"
  std::optional<size_t> map{};  // it holds only for the steps that this map serves
};

// What a change does to the build that one map describes.
struct BuildImpact {
  struct Kernel {
    std::string name;
    Strings symbols;  // none if this build does not compile it
  };

  size_t map = 0;
  bool code_changed = false;  // more than comments and layout
  bool device = false;
  bool host = false;
  bool host_untraceable = false;  // in an object whose binaries the map cannot recognise
  std::vector<Kernel> kernels{};
};

struct FileImpact {
  Change change;
  std::vector<Touch> touches{};
  std::vector<BuildImpact> builds{};  // one for each map that knows the file
  std::string widened{};              // why all of the file counts, if only a part changed
  std::vector<git::Hunk> lines{};     // known only for the files that were outlined
};

// Each change is judged alone, against the other files as they were `before`. So what one file
// touches never depends on what else changed. `evidence` may be null.
std::vector<FileImpact> analyse(const std::vector<Change>& changes, const Tree& before,
                                const Tree& after, const evidence::Evidence* evidence);

}  // namespace whittle::impact

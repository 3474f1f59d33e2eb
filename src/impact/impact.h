#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/hunk.h"
#include "base/tree.h"
#include "evidence/evidence.h"
#include "impact/outline_cache.h"

namespace whittle::impact {

// Something that a change affects, in the terms that recordings use.
struct Touch {
  evidence::Fact fact;
  std::string subject;
  std::string name{};
  std::string detail;                  // what a step that has this fact did: "launched scale"
  std::optional<size_t> map{};         // it holds only for the steps that this map serves
  std::optional<Bitmap> recordings{};  // those that it touches, if not all that have the fact
  // If set, it holds only for steps with no usable recording that has this coverage.
  uint32_t unless_covered = 0;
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
  std::vector<Hunk> lines{};          // known only for the files that were outlined
  Strings untested{};                 // Triton kernels that no recording runs
};

struct Options {
  bool whole_files = false;  // as if no file could be outlined
  bool hunks = false;        // fill in FileImpact::lines
  bool exhaustive = false;   // give every touch, even of recordings that another touches already
  // The paths that differ between the evidence's commit and `before`.
  std::function<Strings()> drifted = [] { return Strings(); };
};

// Each change is judged alone, against the other files as they were `before`. Only the target of a
// new Python import is looked for in `after`. `evidence` may be null.
std::vector<FileImpact> analyse(const std::vector<Change>& changes, OutlineCache& before,
                                OutlineCache& after, const evidence::Evidence* evidence,
                                const Options& options);

}  // namespace whittle::impact

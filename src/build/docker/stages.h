#pragma once

#include <map>
#include <string>
#include <vector>

#include "build/docker/dockerfile.h"
#include "config/config.h"

namespace whittle::docker {

// Something that a build takes from its context, or that a RUN names there.
struct Source {
  enum class Use {
    Copied,     // by COPY, ADD or a bind mount
    RunFile,    // a word of a RUN
    RunFolder,  // a word of a RUN that may be a folder too
    Scripted,   // a word of a script that a RUN calls
    Outside,    // copied from an outside image, or from a named context
    Replaced,   // copied from an empty stage, which a named context may replace
  };

  std::string pattern;  // relative to the context; "" is all of it; may hold kUnknown
  Use use = Use::Copied;
  int line = 0;
  std::string_view instruction;
  std::string from{};  // for the last two uses, the name that `pattern` is relative to
};

struct Build {
  std::vector<Source> sources;
  bool target_found = true;  // if not, every stage counts
};

// The sources of the stages that the image's target, or else the last stage, reaches. Throws Error.
Build plan_build(const Dockerfile& file, const config::ImageSpec& image);

}  // namespace whittle::docker

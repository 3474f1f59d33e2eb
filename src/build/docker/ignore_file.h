#pragma once

#include <string_view>
#include <vector>

#include "base/glob.h"

namespace whittle::docker {

// The rules of a .dockerignore file. Paths are relative to the context.
class IgnoreFile {
 public:
  IgnoreFile() = default;
  // Throws Error.
  explicit IgnoreFile(std::string_view bytes);

  bool excludes(std::string_view path) const;

 private:
  struct Rule {
    Glob pattern;
    bool rescues;
  };
  std::vector<Rule> rules_;
};

}  // namespace whittle::docker

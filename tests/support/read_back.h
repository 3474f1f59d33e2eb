// whittle's parser and writer could share a mistake, so each pipeline that any test makes it write
// is also read by a parser of other people's.
#pragma once

#include <map>
#include <string>

#include "base/text.h"

namespace whittle::test {

// Throws Error unless yaml-cpp reads the same values from the text as whittle does.
void read_back_pipeline(const std::string& name, const std::string& text);

// run() makes one before it starts a command.
class ReadBack {
 public:
  ReadBack(const Strings& argv, std::string folder);

  // Reads what `generate` printed, what the stand-in for Buildkite's agent was handed, and what
  // `init` wrote. Workflows go to GitHub's parser. Throws Error.
  void check(const std::string& printed) const;

 private:
  using Texts = std::map<std::string, std::string>;

  Texts files() const;

  std::string command_;
  std::string folder_;
  Texts before_;
};

}  // namespace whittle::test

#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "build/buildmap/make_rules.h"

namespace whittle::buildmap {

// Paths are absolute.
struct CompileCommand {
  std::string folder;
  std::string source;
  std::string object;
  Strings words;      // from the compiler on: launchers are gone and response files are expanded
  Strings variables;  // NAME=value, set before the compiler
  Strings response_files;

  // The word after `flag`, or joined to it; "" if there is none.
  std::string option(std::string_view flag) const;
  // False if a flag may keep -finstrument-functions from some function of the file.
  bool instruments(std::string_view file) const;
};

// Throws Error.
std::vector<CompileCommand> read_compile_commands(const std::string& file);

// For a build that wrote none, as PyTorch's extensions do not. Runs Ninja. Throws Error.
std::vector<CompileCommand> ninja_compile_commands(const std::string& folder);

// For a build of CMake's makefiles that wrote none, as by default. Takes one target's build.make
// and flags.make. Leaves out a command that it does not understand. Throws Error.
std::vector<CompileCommand> make_compile_commands(const std::vector<MakeRule>& rules,
                                                  std::string_view flags,
                                                  const std::string& folder);

// Asks the compiler which files each GPU target reads. With clang, the build system sees only the
// host's. Writes nothing. Throws Error.
Strings device_dependencies(const CompileCommand& command);

}  // namespace whittle::buildmap

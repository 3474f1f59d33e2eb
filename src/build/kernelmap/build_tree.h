#pragma once

#include <map>
#include <string>
#include <vector>

#include "build/kernelmap/compile_commands.h"
#include "build/kernelmap/ninja.h"

namespace whittle::kernelmap {

constexpr std::string_view kHipifyManifest = "hipify-source-map.json";
constexpr std::string_view kGeneratedManifest = "generated-source-deps.json";

// What one Ninja or Make build folder knows of itself. Paths are absolute. Failures throw Error.
class BuildTree {
 public:
  explicit BuildTree(const std::string& folder);

  std::string folder;
  std::vector<CompileCommand> commands;  // one for each object
  std::map<std::string, Strings> edges;  // each product's inputs, by real path
  Strings configuration;                 // the files that CMake read
  Strings manifests;

  // The files that the compiler reported reading. Throws if the record is missing or stale.
  Strings dependencies(const CompileCommand& command) const;

 private:
  void add_edges(const std::vector<MakeRule>& rules);
  void read_ninja();
  void read_makefiles(const Strings& makefiles);

  void add_tools();

  std::map<std::string, std::string> recipes_;
  DepsLog log_;
  std::map<std::string, const DepsLog::Record*> records_;
};

}  // namespace whittle::kernelmap

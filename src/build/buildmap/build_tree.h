#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "build/buildmap/compile_commands.h"
#include "build/buildmap/ninja.h"

namespace whittle::buildmap {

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
  Strings objects;  // that lie in it
  bool has_archives = false;

  // The files that the compiler reported reading. Throws if the record is missing or stale.
  Strings dependencies(const CompileCommand& command) const;

  // True if the object is missing, and so is all that is made from it.
  bool left_unbuilt(const std::string& object) const;
  // True if the file is no newer than the build's own configuration.
  bool made_while_configuring(const std::string& file) const;
  // True if the file is newer than the first configuration of this folder.
  bool begun_before(const std::string& file) const;

 private:
  void add_edges(const std::vector<MakeRule>& rules);
  void read_ninja();
  void read_makefiles(const Strings& makefiles);

  void add_tools();

  std::optional<int64_t> configured_at_;
  std::optional<int64_t> begun_at_;
  std::map<std::string, std::string> recipes_;
  DepsLog log_;
  std::map<std::string, const DepsLog::Record*> records_;
};

// For each folder, the Ninja builds inside it, as setup.py and scikit-build leave them; else
// itself.
Strings builds_in(const Strings& folders);

}  // namespace whittle::buildmap

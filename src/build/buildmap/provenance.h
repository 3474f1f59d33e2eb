#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "build/buildmap/build_tree.h"
#include "build/buildmap/source_tree.h"

namespace whittle::buildmap {

// Where a file that a compiler read came from.
struct FileSources {
  std::set<std::string> files;     // of the repository, which it is or is a translation of
  std::set<std::string> inputs;    // of the repository, from which it was generated
  std::set<std::string> steering;  // of the repository, which its translator read
  std::string outside;             // its own path, if it belongs to no repository or build
  std::string newest;              // the file behind it that was modified last
  int64_t modified_at = 0;
  bool configured = false;  // CMake wrote it
};

// Traces files back through hipify, generators and links. Nothing is guessed from a name.
class Provenance {
 public:
  // `dependencies` gives what each object read, for generators that are themselves compiled.
  Provenance(const SourceTree& sources, const std::deque<BuildTree>& builds,
             const std::map<std::string, Strings>& dependencies);

  // Throws Error if `path` is missing, or is a build product that nothing accounts for.
  const FileSources& trace(const std::string& path);
  // True if a trace has led into the sources, and not only to copies of them.
  bool met_sources() const { return met_sources_; }

 private:
  void read_manifest(const std::string& path);
  void read_manifests_above(const std::string& path);
  FileSources find(const std::string& path);
  bool add_configuration(const std::string& real, FileSources& origin) const;
  void add_outside(const std::string& real, FileSources& origin) const;
  void add_configured_from(const BuildTree& build, FileSources& origin) const;
  bool is_source(const std::string& real) const;
  bool is_ours(const std::string& real) const;
  std::optional<Strings> inputs_of(const std::string& real) const;

  const SourceTree& sources_;
  const std::deque<BuildTree>& builds_;
  const std::map<std::string, Strings>& dependencies_;
  Submodules submodules_;
  std::multimap<std::string, std::string, std::less<>> by_name_;  // the paths of the sources
  std::set<std::string> searched_;
  std::map<std::string, std::string> originals_;
  std::map<std::string, Strings> listed_inputs_;
  std::map<std::string, FileSources> known_;
  Strings open_;
  bool met_sources_ = false;
};

}  // namespace whittle::buildmap

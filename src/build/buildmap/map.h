#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "build/buildmap/device_code.h"
#include "build/buildmap/provenance.h"
#include "evidence/fingerprints.h"

namespace whittle::buildmap {

struct Map {
  // See evidence::BuildMap::Member.
  struct Member {
    std::set<std::string> of;
    bool acts_unused = false;
    std::set<std::string> defines;
    std::set<std::string> involves;
  };
  struct Object {
    std::string source;  // the original, before hipify or any generator
    std::string cmake_target;
    std::string object;  // relative to its build folder
    DeviceCode code;
    std::set<std::string> dependencies;  // relative inside the repository, absolute outside it
    std::set<std::string> generator_inputs;
    std::set<std::string> binaries;
    std::string opaque{};  // why any file may have gone into it
    std::set<size_t> needs{};
    Member member{};
  };
  struct Problem {
    std::string object;
    std::string source;
    std::string cause;
    bool confined = false;  // to objects that are marked as opaque
  };

  std::string backend = "none";
  std::vector<Object> objects;
  std::map<std::string, Strings> binaries;     // each one's identities
  std::map<std::string, std::string> sources;  // the blob id of each file that the build used
  Strings candidates;
  bool unchecked = false;  // against the commit, for want of `.git`
  bool knows_members = false;
  std::optional<std::set<std::string>> outside_words;
  std::optional<evidence::Fingerprints> fingerprints;
  std::vector<Problem> problems;  // the map is complete if there are none

  bool usable() const {
    return !any(problems, [](const Problem& problem) { return !problem.confined; });
  }
};

// Is told how many objects have been read, of how many. May be called from several threads.
using Progress = std::function<void(size_t, size_t)>;

// Never throws: whatever goes wrong becomes one of the map's problems.
Map make_map(const SourceTree& sources, const Strings& build_folders, const Progress& progress);

// Takes the binaries that lie in the build, with their identities. If no rule of the build says
// what they are linked from, each may hold any object.
void add_found_binaries(std::map<std::string, Strings> found, Map& map);

}  // namespace whittle::buildmap

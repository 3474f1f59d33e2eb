// What a build made, in a form that two builds can be compared by. docs/builds.md says what each
// covers.
#pragma once

#include <map>
#include <set>

#include "base/json.h"
#include "base/text.h"

namespace whittle::evidence {

// The name of a Fact::Received whose subject is an archive of the producer's that was only
// unpacked.
constexpr std::string_view kUnpacked = "unpacked";

struct Fingerprints {
  using Table = std::map<std::string, uint64_t>;
  struct Binary {
    std::string name;                 // of its file
    uint64_t load = 0;                // what can matter to whoever loads it
    Table functions{};                // what matters only to whoever enters one
    std::set<std::string> exports{};  // that are not weak, and that anyone may bind to by name
    // Where each of those functions lies, by which a stripped copy is recorded. The address is 0 if
    // only its symbol tells it.
    std::vector<std::pair<uint64_t, std::string>> places{};
  };

  // A path starts with the number of its build folder, or with "." for the sources' root.
  std::map<std::string, Binary> binaries;  // by path, less a library's version
  Table files;                             // the binaries too
  Table kernels;
  uint64_t objects = 0;                        // all objects and archives
  std::map<std::string, std::string> folders;  // by number: where in the repository, if it is there
  std::string compilers;
};

Json to_json(const Fingerprints& fingerprints);
// Throws Json::exception.
Fingerprints fingerprints_from(const Json& document);

// As a map keeps them, since most decisions never look inside. Unpacking throws Error.
std::string pack(const Fingerprints& fingerprints);
Fingerprints unpack_fingerprints(std::string_view packed);

}  // namespace whittle::evidence

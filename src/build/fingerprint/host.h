// The fingerprints of a linked binary's host code. Reading the result of the link, and not its
// objects, means that link order, link flags and link-time optimisation need no rule.
//
// An edit makes parse() longer, which moves every function after it. Only parse() gets a new
// fingerprint, since its callers know it by name. A new library to load changes `load` instead,
// which counts for whoever loads the binary.
#pragma once

#include <set>

#include "build/buildmap/elf.h"
#include "build/fingerprint/hash.h"
#include "evidence/fingerprints.h"

namespace whittle::fingerprint {

struct Host {
  evidence::Fingerprints::Binary binary;

  // The rest is what binaries can do to each other.
  struct Export {
    bool weak = false;
    std::optional<uint64_t> data{};  // its fingerprint; none for a function
  };
  bool is_library = false;  // so another binary's symbol may take the place of its own
  std::map<std::string, Export> exports{};
  std::set<std::string> imports{};      // that must be found, or the binary does not load
  std::set<std::string> from_system{};  // those that the linker found in a library with versions
  std::set<uint64_t> words{};
  // What its functions hand to others: the callee, the caller, and a hash.
  std::vector<std::tuple<std::string, std::string, uint64_t>> handed_over{};
};

// `whole` is a hash of the file. A binary that cannot be taken apart has that as its `load`.
Host read_host(const buildmap::ElfFile& elf, uint64_t whole, const Normalizer& normalizer);

// If `copy` is `original` as it was installed or stripped, a hash of how it is loaded.
std::optional<uint64_t> settings_of_copy(const buildmap::ElfFile& copy,
                                         const buildmap::ElfFile& original,
                                         const Normalizer& normalizer);

// Adds to each binary's fingerprints what depends on the others.
void relate(std::vector<Host>& hosts);

}  // namespace whittle::fingerprint

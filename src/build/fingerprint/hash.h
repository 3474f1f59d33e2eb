#pragma once

#include <cstring>

#include "base/text.h"

namespace whittle::fingerprint {

// Eight bytes at a time, since a build is gigabytes. Maps store it, so it must never change.
inline uint64_t hash_of(std::string_view bytes, uint64_t hash = kHashSeed) {
  hash = combine(hash, bytes.size());
  uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    hash = combine(hash, word);
  }
  return stable_hash(bytes, hash);
}

// Takes out of a text what differs between two builds of the same sources.
class Normalizer {
 public:
  Normalizer() = default;
  Normalizer(Strings folders, std::string commit);

  // Without the build's own folders, and without the id of its commit.
  uint64_t text(std::string_view bytes) const;
  // Also without the hashes that compilers give to anonymous namespaces.
  uint64_t name(std::string_view symbol) const;

 private:
  Strings folders_;  // the longest first
  std::string commit_;
};

}  // namespace whittle::fingerprint

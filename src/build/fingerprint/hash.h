#pragma once

#include <array>
#include <cstring>

#include "base/text.h"

namespace whittle::fingerprint {

// Eight bytes at a time, since a build is gigabytes. Maps store it, so after a change of it the
// first comparison finds that everything differs.
inline uint64_t hash_of(std::string_view bytes, uint64_t hash = kHashSeed) {
  constexpr size_t kLong = 256;
  hash = combine(hash, bytes.size());
  uint64_t word = 0;
  if (bytes.size() >= kLong) {
    // Each multiplication waits for the last, so several chains are run side by side.
    std::array<uint64_t, 4> lanes{};
    for (; bytes.size() >= sizeof lanes; bytes.remove_prefix(sizeof lanes)) {
#pragma GCC unroll 4
      for (size_t i = 0; i < lanes.size(); ++i) {
        std::memcpy(&word, bytes.data() + i * sizeof word, sizeof word);
        lanes[i] = combine(lanes[i], word);
      }
    }
    for (const uint64_t lane : lanes) hash = combine(hash, lane);
  }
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

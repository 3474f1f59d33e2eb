#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace whittle::recorder {

// Which scope used which records. The live log names a record by its hash, and a recording by its
// place in the file.
class Scopes {
 public:
  static constexpr uint32_t kDropped = UINT32_MAX;  // the number of a record that is not kept

  // The text of a kRecordUses.
  void add_uses(std::string_view text);
  // The log's record with this hash gave the one whose number will be at `place`.
  void gave(uint64_t hash, const uint32_t* place) { places_[hash].push_back(place); }

  // One kRecordScope for each scope.
  std::string records() const;

 private:
  std::map<uint64_t, std::vector<uint64_t>> uses_;
  std::unordered_map<uint64_t, std::vector<const uint32_t*>> places_;
};

}  // namespace whittle::recorder

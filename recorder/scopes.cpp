#include "scopes.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "format.h"

namespace whittle::recorder {

void Scopes::add_uses(std::string_view text) {
  constexpr size_t kDigits = 16;
  std::vector<uint64_t>* hashes = nullptr;
  for (; text.size() >= kDigits; text.remove_prefix(kDigits)) {
    uint64_t number = 0;
    std::from_chars(text.data(), text.data() + kDigits, number, 16);
    if (hashes == nullptr) {
      hashes = &uses_[number];
    } else {
      hashes->push_back(number);
    }
  }
}

std::string Scopes::records() const {
  // A job may have millions of uses, so each scope's are put in order by a bit for each record.
  std::vector<uint64_t> used;
  std::string out;
  for (const auto& [scope, hashes] : uses_) {
    size_t first = SIZE_MAX;
    size_t end = 0;
    for (const uint64_t hash : hashes) {
      const auto found = places_.find(hash);
      if (found == places_.end()) continue;
      for (const uint32_t* place : found->second) {
        if (*place == kDropped) continue;
        const size_t word = *place / 64;
        first = std::min(first, word);
        end = std::max(end, word + 1);
        if (used.size() < end) used.resize(end);
        used[word] |= uint64_t{1} << *place % 64;
      }
    }
    if (end == 0) continue;
    out.append(1, kRecordScope).append(std::to_string(scope));
    char separator = '\t';
    for (size_t word = first, last = 0; word < end; ++word) {
      for (; used[word] != 0; used[word] &= used[word] - 1) {
        const size_t number = word * 64 + static_cast<size_t>(std::countr_zero(used[word]));
        out += std::exchange(separator, ' ');
        out += std::to_string(number - std::exchange(last, number));
      }
    }
    out += '\0';
  }
  return out;
}

}  // namespace whittle::recorder

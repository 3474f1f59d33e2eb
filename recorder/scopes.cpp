#include "scopes.h"

#include <algorithm>
#include <charconv>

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
  std::string out;
  for (const auto& [scope, hashes] : uses_) {
    std::vector<uint32_t> numbers;
    for (const uint64_t hash : hashes) {
      const auto found = places_.find(hash);
      if (found == places_.end()) continue;
      for (const uint32_t* place : found->second) numbers.push_back(*place);
    }
    if (numbers.empty()) continue;
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    out.append(1, kRecordScope).append(std::to_string(scope));
    for (size_t i = 0; i < numbers.size(); ++i)
      out.append(i == 0 ? "\t" : " ")
          .append(std::to_string(numbers[i] - (i == 0 ? 0 : numbers[i - 1])));
    out += '\0';
  }
  return out;
}

}  // namespace whittle::recorder

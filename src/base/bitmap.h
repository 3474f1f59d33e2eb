#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/budget.h"

namespace whittle {

// A set of small indexes that grows as needed.
class Bitmap {
 public:
  void set(size_t index) {
    grow(index / 64 + 1);
    words_[index / 64] |= bit(index);
  }

  void clear() { words_.clear(); }

  bool test(size_t index) const {
    return index / 64 < words_.size() && (words_[index / 64] & bit(index)) != 0;
  }

  bool any() const {
    return std::any_of(words_.begin(), words_.end(), [](uint64_t word) { return word != 0; });
  }

  size_t count() const {
    size_t total = 0;
    for (const uint64_t word : words_) total += static_cast<size_t>(std::popcount(word));
    return total;
  }

  // How many stretches of neighbouring members there are.
  size_t runs() const {
    size_t total = 0;
    uint64_t carry = 0;
    for (const uint64_t word : words_) {
      total += static_cast<size_t>(std::popcount(word & ~(word << 1U | carry)));
      carry = word >> 63U;
    }
    return total;
  }

  bool intersects(const Bitmap& other) const {
    charge(std::min(words_.size(), other.words_.size()));
    for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) {
      if ((words_[i] & other.words_[i]) != 0) return true;
    }
    return false;
  }

  bool subset_of(const Bitmap& other) const {
    charge(words_.size());
    for (size_t i = 0; i < words_.size(); ++i) {
      if ((words_[i] & ~(i < other.words_.size() ? other.words_[i] : 0)) != 0) return false;
    }
    return true;
  }

  Bitmap operator-(const Bitmap& other) const {
    charge(50 + words_.size());
    Bitmap rest = *this;
    for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i)
      rest.words_[i] &= ~other.words_[i];
    return rest;
  }

  Bitmap& operator|=(const Bitmap& other) {
    charge(other.words_.size() / 2);
    grow(other.words_.size());
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }

  Bitmap operator&(const Bitmap& other) const {
    charge(50 + words_.size());
    Bitmap both;
    both.words_.resize(std::min(words_.size(), other.words_.size()));
    for (size_t i = 0; i < both.words_.size(); ++i) both.words_[i] = words_[i] & other.words_[i];
    return both;
  }

  // In rising order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1)
        visit(i * 64 + static_cast<size_t>(std::countr_zero(word)));
    }
  }

  std::vector<size_t> members() const {
    std::vector<size_t> out;
    for_each([&](size_t index) { out.push_back(index); });
    charge(words_.size() + 10 * out.size());
    return out;
  }

  // Bit i is bit i % 8 of byte i / 8. The view holds until the set changes.
  std::string_view bytes() const {
    static_assert(std::endian::native == std::endian::little);
    const std::string_view all(reinterpret_cast<const char*>(words_.data()), words_.size() * 8);
    return all.substr(0, all.find_last_not_of('\0') + 1);
  }

  static Bitmap from_bytes(std::string_view bytes) {
    Bitmap set;
    set.add_bytes(0, bytes);
    return set;
  }

  // As if `skipped` zero bytes came first.
  void add_bytes(size_t skipped, std::string_view bytes) {
    grow((skipped + bytes.size() + 7) / 8);
    char* own = reinterpret_cast<char*>(words_.data()) + skipped;
    for (size_t i = 0; i < bytes.size(); ++i) own[i] = static_cast<char>(own[i] | bytes[i]);
  }

  static Bitmap range(size_t first, size_t end) {
    Bitmap set;
    set.set_range(first, end);
    return set;
  }

  void set_range(size_t first, size_t end) {
    grow((end + 63) / 64);
    for (size_t i = first; i < end; i = (i / 64 + 1) * 64) {
      const bool is_last = end - i < 64 - i % 64;
      words_[i / 64] |= (is_last ? bit(end) - 1 : ~uint64_t{0}) & ~(bit(i) - 1);
    }
  }

  bool any_in(size_t first, size_t end) const {
    while (first < end && !test(first)) ++first;
    return first < end;
  }

 private:
  static void charge(size_t words) { Budget::spend(2 + words); }
  static uint64_t bit(size_t index) { return uint64_t{1} << (index % 64); }
  void grow(size_t words) {
    if (words > words_.size()) words_.resize(words);
  }

  std::vector<uint64_t> words_;
};

}  // namespace whittle

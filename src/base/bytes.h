#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace whittle {

// Reads little-endian data that may be cut short or may lie. Every overrun throws Error.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) throw Error("the data is cut short");
    const std::string_view front = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return front;
  }

  uint64_t fixed(size_t size) {
    const std::string_view bytes = take(size);
    uint64_t value = 0;
    for (size_t i = size; i-- > 0;) value = value << 8U | static_cast<unsigned char>(bytes[i]);
    return value;
  }

  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = fixed(1);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    throw Error("a number is too long");
  }

  // An index into a table of `size` entries.
  uint64_t index(size_t size) {
    const uint64_t value = number();
    if (value >= size) throw Error("an index is out of range");
    return value;
  }

  void skip_zeros() { take(std::min(rest_.find_first_not_of('\0'), rest_.size())); }

  std::string_view text() { return take(number()); }

 private:
  std::string_view rest_;
};

class ByteWriter {
 public:
  void raw(std::string_view bytes) { bytes_ += bytes; }

  void fixed(uint64_t value, size_t size) {
    for (size_t i = 0; i < size; ++i) bytes_ += static_cast<char>(value >> (8 * i));
  }

  // LEB128.
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes_ += static_cast<char>(value | 0x80U);
    bytes_ += static_cast<char>(value);
  }

  void text(std::string_view value) {
    number(value.size());
    raw(value);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace whittle

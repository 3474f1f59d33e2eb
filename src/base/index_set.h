#pragma once

#include "base/bitmap.h"

namespace whittle {

// A Bitmap of indexes into one list of `Item`s. Sets of different items cannot be mixed.
template <class Item>
class IndexSet : private Bitmap {
 public:
  IndexSet() = default;
  explicit IndexSet(Bitmap bits) : Bitmap(std::move(bits)) {}
  static IndexSet range(size_t first, size_t end) { return IndexSet(Bitmap::range(first, end)); }

  using Bitmap::any, Bitmap::any_in, Bitmap::count, Bitmap::members, Bitmap::test;
  using Bitmap::set, Bitmap::set_range;

  const Bitmap& bits() const { return *this; }
  bool intersects(const IndexSet& other) const { return bits().intersects(other); }
  bool subset_of(const IndexSet& other) const { return bits().subset_of(other); }
  IndexSet operator-(const IndexSet& other) const { return IndexSet(bits() - other); }
  IndexSet operator&(const IndexSet& other) const { return IndexSet(bits() & other); }
  IndexSet& operator|=(const IndexSet& other) {
    Bitmap::operator|=(other);
    return *this;
  }
};

}  // namespace whittle

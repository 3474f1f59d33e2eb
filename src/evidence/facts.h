#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/bitmap.h"

namespace whittle::evidence {

// What a recording can say of a subject. The numbers are stored, so they never change.
enum class Fact : uint8_t {
  Launched = 1,       // a kernel's normalised symbol
  Loaded = 2,         // a binary's file name
  Read = 3,           // a file, as data
  Imported = 4,       // a Python module's file; or its folder, with a trailing slash
  Sought = 5,         // a path that was looked for
  Listed = 6,         // a folder
  EnteredPython = 7,  // a module's file, with a function's qualified name
  EnteredHost = 8,    // a binary's file name, with a function's symbol, or "?" if it has none
};

// Which recordings saw each (fact, subject, name), in the form that can be added to.
class FactTable {
 public:
  Bitmap& at(Fact fact, std::string_view subject, std::string_view name = "");
  // Split by subject, so that a reader unpacks only what it asks about.
  std::vector<std::string> encode_shards() const;

 private:
  std::unordered_map<std::string, std::map<std::string, Bitmap, std::less<>>> subjects_;
};

// The same table as stored. Look-ups throw Error if a shard proves malformed.
class StoredFacts {
 public:
  using Unpack = std::function<std::string(size_t shard)>;
  using Visitor =
      std::function<void(Fact, std::string_view subject, std::string_view name, const Bitmap&)>;

  StoredFacts() = default;
  StoredFacts(size_t shards, Unpack unpack) : unpack_(std::move(unpack)), shards_(shards) {}
  StoredFacts(StoredFacts&&) = default;
  StoredFacts& operator=(StoredFacts&&) = default;

  Bitmap who(Fact fact, std::string_view subject, std::string_view name = "") const;
  void for_each(const Visitor& visit) const;

 private:
  struct Shard {
    bool unpacked = false;
    std::string bytes;
    std::unordered_map<std::string_view, std::string_view> subjects;  // views of `bytes`
  };
  const Shard& shard(size_t index) const;

  Unpack unpack_;
  mutable std::vector<Shard> shards_;
};

}  // namespace whittle::evidence

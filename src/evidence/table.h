#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::evidence {

using Table = std::map<std::string, std::string, std::less<>>;

// Split by key, so that a reader unpacks only what it asks about.
std::vector<std::string> encode_shards(const Table& table);

// A Table as stored. Look-ups throw Error if a shard proves malformed.
class StoredTable {
 public:
  using Unpack = std::function<std::string(size_t shard)>;

  StoredTable() = default;
  StoredTable(size_t shards, Unpack unpack) : unpack_(std::move(unpack)), shards_(shards) {}
  StoredTable(StoredTable&&) = default;
  StoredTable& operator=(StoredTable&&) = default;

  bool empty() const { return shards_.empty(); }
  // "" if there is no such key.
  std::string_view find(std::string_view key) const;
  void for_each(const std::function<void(std::string_view key, std::string_view)>& visit) const;

 private:
  struct Shard {
    bool unpacked = false;
    std::string bytes;
    std::vector<std::pair<std::string_view, std::string_view>> entries;  // sorted views of `bytes`
  };
  const Shard& shard(size_t index) const;

  Unpack unpack_;
  mutable std::vector<Shard> shards_;
};

}  // namespace whittle::evidence

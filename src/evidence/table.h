#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::evidence {

using Table = std::map<std::string, std::string, std::less<>>;

// A table split by key, so that a reader unpacks only what it asks about. A value is made only when
// its shard is, so that a large table is not in memory twice.
class TableWriter {
 public:
  struct Entry {
    std::string_view key;
    size_t size = 0;  // of the value, roughly
    std::function<std::string()> value;
  };

  // What the entries refer to must outlive it.
  explicit TableWriter(std::vector<Entry> entries);
  explicit TableWriter(const Table& table);

  size_t shards() const { return shards_.size(); }
  size_t size() const { return size_; }
  std::string shard(size_t index) const;

 private:
  size_t size_ = 0;
  std::vector<std::vector<Entry>> shards_;
};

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
  // The views hold only during the visit.
  void for_each(const std::function<void(std::string_view key, std::string_view)>& visit) const;

 private:
  struct Shard {
    bool unpacked = false;
    std::string bytes;
    std::vector<std::pair<std::string_view, std::string_view>> entries;  // sorted views of `bytes`
  };
  void unpack(size_t index, Shard& shard) const;

  Unpack unpack_;
  mutable std::vector<Shard> shards_;
};

}  // namespace whittle::evidence

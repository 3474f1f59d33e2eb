#include "evidence/table.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace whittle::evidence {
namespace {

constexpr size_t kBytesPerShard = size_t{24} << 10U;

// FNV's low bits mix poorly.
size_t shard_of(std::string_view key, size_t shards) { return (stable_hash(key) >> 32U) % shards; }

}  // namespace

std::vector<std::string> encode_shards(const Table& table) {
  size_t total = 0;
  for (const auto& [key, value] : table) total += key.size() + value.size();
  std::vector<ByteWriter> writers(total / kBytesPerShard + 1);
  for (const auto& [key, value] : table) {
    ByteWriter& out = writers[shard_of(key, writers.size())];
    out.text(key);
    out.text(value);
  }
  std::vector<std::string> shards;
  shards.reserve(writers.size());
  for (ByteWriter& writer : writers) shards.push_back(std::exchange(writer, {}).bytes());
  return shards;
}

const StoredTable::Shard& StoredTable::shard(size_t index) const {
  Shard& found = shards_[index];
  if (found.unpacked) return found;
  found.entries.clear();
  found.bytes = unpack_(index);
  for (ByteReader in(found.bytes); !in.done();) {
    const std::string_view key = in.text();
    if (key <= (found.entries.empty() ? "" : found.entries.back().first))
      throw Error("a table's keys are out of order");
    found.entries.emplace_back(key, in.text());
  }
  found.unpacked = true;
  return found;
}

std::string_view StoredTable::find(std::string_view key) const {
  if (shards_.empty()) return {};
  const auto& entries = shard(shard_of(key, shards_.size())).entries;
  const auto found = std::partition_point(entries.begin(), entries.end(),
                                          [key](const auto& entry) { return entry.first < key; });
  return found != entries.end() && found->first == key ? found->second : std::string_view();
}

void StoredTable::for_each(
    const std::function<void(std::string_view key, std::string_view)>& visit) const {
  for (size_t i = 0; i < shards_.size(); ++i) {
    for (const auto& [key, value] : shard(i).entries) visit(key, value);
  }
}

}  // namespace whittle::evidence

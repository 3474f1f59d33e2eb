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

std::vector<TableWriter::Entry> entries_of(const Table& table) {
  std::vector<TableWriter::Entry> entries;
  entries.reserve(table.size());
  for (const auto& entry : table)
    entries.push_back({entry.first, entry.second.size(), [&entry] { return entry.second; }});
  return entries;
}

}  // namespace

TableWriter::TableWriter(std::vector<Entry> entries) {
  for (const Entry& entry : entries) size_ += entry.key.size() + entry.size;
  shards_.resize(size_ / kBytesPerShard + 1);
  std::ranges::sort(entries, {}, &Entry::key);
  for (Entry& entry : entries)
    shards_[shard_of(entry.key, shards_.size())].push_back(std::move(entry));
}

TableWriter::TableWriter(const Table& table) : TableWriter(entries_of(table)) {}

std::string TableWriter::shard(size_t index) const {
  ByteWriter out;
  for (const Entry& entry : shards_[index]) {
    out.text(entry.key);
    out.text(entry.value());
  }
  return out.bytes();
}

void StoredTable::unpack(size_t index, Shard& shard) const {
  shard.entries.clear();
  shard.bytes = unpack_(index);
  for (ByteReader in(shard.bytes); !in.done();) {
    const std::string_view key = in.text();
    if (key <= (shard.entries.empty() ? "" : shard.entries.back().first))
      throw Error("a table's keys are out of order");
    shard.entries.emplace_back(key, in.text());
  }
  shard.unpacked = true;
}

std::string_view StoredTable::find(std::string_view key) const {
  if (shards_.empty()) return {};
  const size_t index = shard_of(key, shards_.size());
  if (!shards_[index].unpacked) unpack(index, shards_[index]);
  const auto& entries = shards_[index].entries;
  const auto found = std::partition_point(entries.begin(), entries.end(),
                                          [key](const auto& entry) { return entry.first < key; });
  return found != entries.end() && found->first == key ? found->second : std::string_view();
}

void StoredTable::for_each(
    const std::function<void(std::string_view key, std::string_view)>& visit) const {
  Shard shard;
  for (size_t i = 0; i < shards_.size(); ++i) {
    unpack(i, shard);
    for (const auto& [key, value] : shard.entries) visit(key, value);
  }
}

}  // namespace whittle::evidence

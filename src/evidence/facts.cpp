#include "evidence/facts.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/text.h"

namespace whittle::evidence {
namespace {

constexpr size_t kNamesPerShard = 512;

std::string key_of(Fact fact, std::string_view subject) {
  return std::string(1, static_cast<char>(fact)).append(subject);
}

// FNV's low bits mix poorly.
size_t shard_of(std::string_view key, size_t shards) { return (stable_hash(key) >> 32U) % shards; }

}  // namespace

Bitmap& FactTable::at(Fact fact, std::string_view subject, std::string_view name) {
  auto& names = subjects_[key_of(fact, subject)];
  const auto found = names.find(name);
  return found != names.end() ? found->second : names[std::string(name)];
}

std::vector<std::string> FactTable::encode_shards() const {
  std::vector<const decltype(subjects_)::value_type*> sorted;
  size_t total = 0;
  for (const auto& subject : subjects_) {
    sorted.push_back(&subject);
    total += subject.second.size();
  }
  std::sort(sorted.begin(), sorted.end(), [](auto* a, auto* b) { return a->first < b->first; });
  std::vector<ByteWriter> writers(total / kNamesPerShard + 1);
  for (const auto* subject : sorted) {
    ByteWriter names;
    for (const auto& [name, recordings] : subject->second) {
      names.text(name);
      names.text(recordings.bytes());
    }
    ByteWriter& out = writers[shard_of(subject->first, writers.size())];
    out.text(subject->first);
    out.text(names.bytes());
  }
  std::vector<std::string> shards;
  shards.reserve(writers.size());
  for (const ByteWriter& writer : writers) shards.push_back(writer.bytes());
  return shards;
}

const StoredFacts::Shard& StoredFacts::shard(size_t index) const {
  Shard& found = shards_[index];
  if (found.unpacked) return found;
  found.subjects.clear();
  found.bytes = unpack_(index);
  for (ByteReader in(found.bytes); !in.done();) {
    const std::string_view key = in.text();
    if (key.empty()) throw Error("a fact has no kind");
    found.subjects[key] = in.text();
  }
  found.unpacked = true;
  return found;
}

Bitmap StoredFacts::who(Fact fact, std::string_view subject, std::string_view name) const {
  if (shards_.empty()) return {};
  const std::string key = key_of(fact, subject);
  const auto& subjects = shard(shard_of(key, shards_.size())).subjects;
  const auto found = subjects.find(key);
  for (ByteReader in(found == subjects.end() ? "" : found->second); !in.done();) {
    const bool wanted = in.text() == name;
    const std::string_view recordings = in.text();
    if (wanted) return Bitmap::from_bytes(recordings);
  }
  return {};
}

void StoredFacts::for_each(const Visitor& visit) const {
  for (size_t i = 0; i < shards_.size(); ++i) {
    for (const auto& [key, names] : shard(i).subjects) {
      for (ByteReader in(names); !in.done();) {
        const std::string_view name = in.text();
        visit(static_cast<Fact>(key.front()), key.substr(1), name, Bitmap::from_bytes(in.text()));
      }
    }
  }
}

}  // namespace whittle::evidence

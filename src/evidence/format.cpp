#include "evidence/format.h"

#include <algorithm>
#include <memory>

#include "base/bytes.h"
#include "base/compress.h"
#include "base/limits.h"
#include "base/parallel.h"

namespace whittle::evidence {
namespace {

constexpr std::string_view kMagic = "WHITTLE\x1a";
// It goes up whenever an older reader, which passes over the sections and facts that it does not
// know, could skip work that it must not.
constexpr uint32_t kFormatVersion = 2;
constexpr size_t kMostSections = 100'000;

// Lists are a count and then the items. A count that lies runs into the end of the data.
template <class Range, class Put>
void put_list(ByteWriter& out, const Range& items, Put put) {
  out.number(items.size());
  for (const auto& item : items) put(item);
}

// An item of one byte may take a hundred in memory, so a generation's items are limited too.
class ListReader : public ByteReader {
 public:
  ListReader(std::string_view bytes, size_t& items) : ByteReader(bytes), items_(items) {}

  void count(size_t weight) {
    if ((items_ += weight) > limits::kEvidenceItems)
      throw Error(over_limit_message("the number of its items", limits::kEvidenceItems));
  }

 private:
  size_t& items_;
};

constexpr size_t kRecordWeight = 8;

template <class Get>
void get_list(ListReader& in, size_t weight, Get get) {
  for (uint64_t left = in.number(); left > 0; --left) {
    in.count(weight);
    get();
  }
}

void put_texts(ByteWriter& out, const Strings& texts) {
  put_list(out, texts, [&](const std::string& text) { out.text(text); });
}

Strings get_texts(ListReader& in) {
  Strings texts;
  get_list(in, 1, [&] { texts.emplace_back(in.text()); });
  return texts;
}

std::string encode_recordings(const Generation& generation) {
  ByteWriter out;
  out.text(generation.commit);
  put_list(out, generation.recordings, [&](const Recording& r) {
    for (const auto* text : {&r.step, &r.target, &r.variant, &r.commit, &r.made_at, &r.problem})
      out.text(*text);
    out.number(static_cast<uint64_t>(r.made_time));
    out.number(r.covers);
    out.number(r.launched);
    out.number(r.read_most_files ? 1 : 0);
    out.number(r.milliseconds);
  });
  put_list(out, generation.definitions, [&](const auto& entry) {
    out.text(entry.first);
    out.fixed(entry.second, 8);
  });
  return out.bytes();
}

void decode_recordings(ListReader in, Generation& generation) {
  generation.commit = in.text();
  get_list(in, kRecordWeight, [&] {
    Recording& r = generation.recordings.emplace_back();
    for (auto* text : {&r.step, &r.target, &r.variant, &r.commit, &r.made_at, &r.problem})
      *text = in.text();
    r.made_time = static_cast<int64_t>(in.index(uint64_t{1} << 40U));
    r.covers = static_cast<uint32_t>(in.number());
    r.launched = static_cast<uint32_t>(in.number());
    r.read_most_files = in.number() != 0;
    r.milliseconds = in.number();
  });
  get_list(in, kRecordWeight, [&] {
    const std::string key(in.text());
    generation.definitions[key] = in.fixed(8);
  });
}

// A section of its own, which a reader that does not know it passes over.
std::string encode_standings(const Generation& generation) {
  ByteWriter out;
  for (const Recording& recording : generation.recordings) {
    out.number(static_cast<uint64_t>(recording.flaw));
    put_texts(out, recording.systems);
  }
  return out.bytes();
}

void decode_standings(ListReader in, Generation& generation) {
  for (Recording& recording : generation.recordings) {
    const uint64_t flaw = in.number();
    recording.flaw = flaw <= static_cast<uint64_t>(UnusableReason::AsksForEvent)
                         ? static_cast<UnusableReason>(flaw)
                         : UnusableReason::Unstated;
    recording.systems = get_texts(in);
  }
}

std::string encode_misses(const Generation& generation) {
  ByteWriter out;
  put_list(out, generation.misses, [&](const Miss& miss) {
    for (const auto* text : {&miss.step, &miss.variant}) out.text(*text);
    put_texts(out, miss.paths);
    out.fixed(miss.definition, 8);
    out.number(static_cast<uint64_t>(miss.time));
    put_list(out, miss.tests, [&](uint64_t digest) { out.fixed(digest, 8); });
  });
  return out.bytes();
}

void decode_misses(ListReader in, Generation& generation) {
  get_list(in, kRecordWeight, [&] {
    Miss& miss = generation.misses.emplace_back();
    for (auto* text : {&miss.step, &miss.variant}) *text = in.text();
    miss.paths = get_texts(in);
    miss.definition = in.fixed(8);
    miss.time = static_cast<int64_t>(in.index(uint64_t{1} << 40U));
    get_list(in, 1, [&] { miss.tests.push_back(in.fixed(8)); });
  });
}

std::string encode_suites(const Generation& generation) {
  ByteWriter out;
  for (size_t i = 0; i < generation.recordings.size(); ++i) {
    const std::optional<Suite>& suite = generation.recordings[i].suite;
    if (!suite) continue;
    out.number(i);
    out.text(suite->problem);
    out.number(suite->runners);
    put_list(out, suite->tests, [&](const Test& test) {
      out.fixed(test.digest, 8);
      out.number(test.milliseconds);
      out.number(static_cast<uint64_t>(test.leaves) * 2 + (test.passed ? 1 : 0));
    });
  }
  return out.bytes();
}

void decode_suites(ListReader in, Generation& generation) {
  while (!in.done()) {
    Suite& suite = generation.recordings[in.index(generation.recordings.size())].suite.emplace();
    suite.problem = in.text();
    suite.runners = static_cast<uint32_t>(in.number());
    get_list(in, 1, [&] {
      Test& test = suite.tests.emplace_back(Test{in.fixed(8), static_cast<uint32_t>(in.number())});
      const uint64_t state = in.index(2 * (static_cast<size_t>(Leaves::State) + 1));
      test.passed = state % 2 == 1;
      test.leaves = static_cast<Leaves>(state / 2);
    });
  }
}

Table encode_test_ids(const EvidenceBuilder& draft) {
  Table table;
  for (const auto& [recording, ids] : draft.test_ids) {
    ByteWriter out;
    for (const std::string& id : ids) out.text(id);
    table.emplace(std::to_string(recording), out.bytes());
  }
  return table;
}

std::string encode_map(const BuildMap& map) {
  ByteWriter out;
  for (const auto* text : {&map.target, &map.backend, &map.commit, &map.problem}) out.text(*text);
  put_texts(out, map.files);
  put_list(out, map.binaries, [&](const BuildMap::Binary& binary) {
    out.text(binary.name);
    put_texts(out, binary.ids);
  });
  put_list(out, map.objects, [&](const BuildMap::Object& object) {
    out.text(object.source);
    for (const auto* list : {&object.files, &object.inputs, &object.binaries}) {
      put_list(out, *list, [&](uint32_t index) { out.number(index); });
    }
    put_texts(out, object.kernels);
    out.number(object.instrumented ? 1 : 0);
    out.text(object.host_names);
  });
  return out.bytes();
}

BuildMap decode_map(ListReader in) {
  BuildMap map;
  for (auto* text : {&map.target, &map.backend, &map.commit, &map.problem}) *text = in.text();
  map.files = get_texts(in);
  if (!std::is_sorted(map.files.begin(), map.files.end()))
    throw Error("a map's files are not sorted");
  get_list(in, kRecordWeight, [&] {
    BuildMap::Binary& binary = map.binaries.emplace_back();
    binary.name = in.text();
    binary.ids = get_texts(in);
  });
  get_list(in, kRecordWeight, [&] {
    BuildMap::Object& object = map.objects.emplace_back();
    object.source = in.text();
    for (auto* list : {&object.files, &object.inputs, &object.binaries}) {
      const size_t table = list == &object.binaries ? map.binaries.size() : map.files.size();
      get_list(in, 1, [&] { list->push_back(static_cast<uint32_t>(in.index(table))); });
    }
    object.kernels = get_texts(in);
    object.instrumented = in.number() != 0;
    object.host_names = in.text();
  });
  return map;
}

// It follows its map, in a section that a reader that does not know it passes over.
std::string encode_products(const BuildMap& map) {
  ByteWriter out;
  out.text(map.fingerprints);
  for (const BuildMap::Object& object : map.objects) {
    out.text(object.product);
    out.number(object.optimised_alone ? 1 : 0);
    out.text(object.opaque);
  }
  return out.bytes();
}

void decode_products(ByteReader in, BuildMap& map) {
  map.fingerprints = in.text();
  for (BuildMap::Object& object : map.objects) {
    object.product = in.text();
    object.optimised_alone = in.number() != 0;
    object.opaque = in.text();
  }
}

// Likewise.
std::string encode_links(const BuildMap& map) {
  ByteWriter out;
  for (const bool flag : {map.knows_members, map.unchecked, map.outside_words.has_value()})
    out.number(flag ? 1 : 0);
  if (map.outside_words) out.text(*map.outside_words);
  for (const BuildMap::Object& object : map.objects) {
    for (const auto* list : {&object.needs, &object.member.of})
      put_list(out, *list, [&](uint32_t index) { out.number(index); });
    out.number(object.member.acts_unused ? 1 : 0);
    for (const auto* text : {&object.member.defines, &object.member.involves}) out.text(*text);
  }
  return out.bytes();
}

void decode_links(ListReader in, BuildMap& map) {
  for (bool* flag : {&map.knows_members, &map.unchecked}) *flag = in.number() != 0;
  if (in.number() != 0) map.outside_words = in.text();
  for (BuildMap::Object& object : map.objects) {
    for (auto* list : {&object.needs, &object.member.of}) {
      const size_t table = list == &object.needs ? map.objects.size() : map.binaries.size();
      get_list(in, 1, [&] { list->push_back(static_cast<uint32_t>(in.index(table))); });
    }
    object.member.acts_unused = in.number() != 0;
    for (auto* text : {&object.member.defines, &object.member.involves}) *text = in.text();
  }
}

struct Section {
  std::string_view name;
  size_t plain_size = 0;
  std::string_view packed;

  std::string unpack() const { return unzstd(packed, plain_size); }
};

std::vector<Section> read_sections(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Error("it is not whittle's evidence");
  if (bytes.size() > limits::kPackedEvidence)
    throw Error(over_limit_message("its size", limits::kPackedEvidence));
  ByteReader in(bytes.substr(kMagic.size()));
  const uint64_t version = in.fixed(4);
  if (version == 0 || version > kFormatVersion) {
    throw Error("it has format version " + std::to_string(version) +
                ", which needs a newer whittle");
  }
  const uint64_t table_checksum = in.fixed(4);
  const std::string_view table_bytes = in.text();
  if (checksum(table_bytes) != table_checksum) throw Error("its table of sections is damaged");
  std::vector<Section> sections;
  size_t total = 0;
  for (ByteReader table(table_bytes); !table.done();) {
    if (sections.size() == kMostSections)
      throw Error(over_limit_message("the number of its sections", kMostSections));
    Section& section = sections.emplace_back();
    section.name = table.text();
    section.plain_size = std::min<uint64_t>(table.number(), limits::kUnpackedEvidence + 1);
    section.packed = in.take(table.number());
    if (checksum(section.packed) != table.fixed(4)) throw Error("a section's checksum is wrong");
    total += section.plain_size;
  }
  if (total > limits::kUnpackedEvidence)
    throw Error(over_limit_message("its unpacked size", limits::kUnpackedEvidence));
  if (!in.done()) throw Error("it has bytes after its last section");
  return sections;
}

class Packer {
 public:
  // Room that is never written takes no memory, while a string that grows is copied.
  explicit Packer(size_t plain_size) { body_.reserve(plain_size); }

  // Adds `count` sections of one name.
  void add(std::string_view name, size_t count, const std::function<std::string(size_t)>& make) {
    constexpr size_t kAtOnce = 64;
    for (size_t first = 0; first < count; first += kAtOnce) {
      std::vector<std::pair<size_t, std::string>> sections(std::min(kAtOnce, count - first));
      parallel_for(sections.size(), [&](size_t index) {
        const Budget unlimited(UINT64_MAX);  // the draft's size has bounded it
        const std::string plain = make(first + index);
        sections[index] = {plain.size(), zstd(plain)};
      });
      for (const auto& [plain_size, packed] : sections) {
        table_.text(name);
        table_.number(plain_size);
        table_.number(packed.size());
        table_.fixed(checksum(packed), 4);
        body_ += packed;
      }
    }
  }

  void add(const Sections& sections) {
    for (const auto& section : sections)
      add(section.first, 1, [&](size_t) { return section.second; });
  }

  std::string finish() {
    ByteWriter head;
    head.raw(kMagic);
    head.fixed(kFormatVersion, 4);
    head.fixed(checksum(table_.bytes()), 4);
    head.text(table_.bytes());
    return std::move(body_.insert(0, head.bytes()));
  }

 private:
  ByteWriter table_;
  std::string body_;
};

}  // namespace

std::string pack(const Sections& sections) {
  Packer packer(0);
  packer.add(sections);
  return packer.finish();
}

std::string encode(const EvidenceBuilder& draft) {
  Sections sections{{"recordings", encode_recordings(draft)},
                    {"standings", encode_standings(draft)}};
  if (!draft.misses.empty()) sections.emplace_back("misses", encode_misses(draft));
  if (!draft.ledger.empty()) sections.emplace_back("ledger", encode_ledger(draft.ledger));
  for (const BuildMap& map : draft.maps) {
    sections.emplace_back("map", encode_map(map));
    if (any(map.objects, [](auto& object) { return !object.product.empty(); }))
      sections.emplace_back("products", encode_products(map));
    if (map.knows_members || map.unchecked || map.outside_words)
      sections.emplace_back("links", encode_links(map));
  }
  const Table ids = encode_test_ids(draft);
  std::map<std::string_view, TableWriter> tables;
  tables.emplace("facts", draft.facts.writer());
  tables.emplace("names", draft.names);
  if (std::string suites = encode_suites(draft); !suites.empty()) {
    sections.emplace_back("suites", std::move(suites));
    tables.emplace("test-facts", draft.test_facts.writer());
    tables.emplace("test-ids", ids);
  }
  size_t size = 0;
  for (const auto& [name, table] : tables) size += table.size();
  Packer packer(size);
  packer.add(sections);
  for (const auto& [name, table] : tables)
    packer.add(name, table.shards(), [&of = table](size_t index) { return of.shard(index); });
  return packer.finish();
}

Evidence decode(std::string bytes) {
  return decode(std::make_shared<const std::string>(std::move(bytes)));
}

Evidence decode(const std::shared_ptr<const std::string>& file) {
  Evidence evidence;
  size_t items = 0;
  std::map<std::string_view, std::vector<Section>> shards_of;
  for (const Section& section : read_sections(*file)) {
    if (section.name == "recordings")
      decode_recordings(ListReader(section.unpack(), items), evidence);
    if (section.name == "standings")
      decode_standings(ListReader(section.unpack(), items), evidence);
    if (section.name == "map")
      evidence.maps.push_back(decode_map(ListReader(section.unpack(), items)));
    if (section.name == "products" && !evidence.maps.empty())
      decode_products(ByteReader(section.unpack()), evidence.maps.back());
    if (section.name == "links" && !evidence.maps.empty())
      decode_links(ListReader(section.unpack(), items), evidence.maps.back());
    if (section.name == "misses") decode_misses(ListReader(section.unpack(), items), evidence);
    if (section.name == "ledger") evidence.ledger = decode_ledger(section.unpack());
    if (section.name == "suites") decode_suites(ListReader(section.unpack(), items), evidence);
    shards_of[section.name].push_back(section);
  }
  if (shards_of["facts"].empty()) throw Error("it has no facts");
  std::vector<size_t> test_counts;
  for (const Recording& recording : evidence.recordings) {
    if (recording.suite && shards_of["test-facts"].empty()) throw Error("its tests have no facts");
    test_counts.push_back(recording.suite ? recording.suite->tests.size() : 0);
  }
  // The sections are views of `file`, which the closure keeps alive.
  const auto table = [&](std::string_view name) {
    const std::vector<Section>& shards = shards_of[name];
    return StoredTable(shards.size(),
                       [file, shards](size_t index) { return shards[index].unpack(); });
  };
  evidence.facts = StoredFacts(table("facts"), table("test-facts"), test_counts);
  evidence.names = table("names");
  evidence.test_ids = table("test-ids");
  return evidence;
}

}  // namespace whittle::evidence

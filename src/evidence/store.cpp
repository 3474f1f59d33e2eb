#include "evidence/store.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "evidence/format.h"

namespace whittle::evidence {
namespace {

constexpr int kIndexVersion = 1;
constexpr size_t kGenerationsKept = 32;
// The others are spread over the time for which evidence is trusted by default.
constexpr size_t kNewestKept = 12;
constexpr int64_t kSecondsCovered = int64_t{14} * 24 * 60 * 60;

constexpr std::string_view kSuffix = ".evidence";

// Named by content, so that a cached copy is never stale.
std::string file_name(const std::string& commit, std::string_view bytes) {
  return fmt::format("{}-{:016x}{}", slug(commit), stable_hash(bytes), kSuffix);
}

bool is_generation(const std::string& name) {
  return slug(name.substr(0, name.find('.'))).append(kSuffix) == name;
}

// The index, as far as the files' names tell it. Their order is lost.
std::vector<IndexEntry> rebuild_index(const Store& store) {
  std::vector<IndexEntry> entries;
  for (const std::string& name : store.names()) {
    if (is_generation(name)) entries.push_back({name.substr(0, name.rfind('-')), name});
  }
  return entries;
}

// One that is too old to serve, or else the one whose loss leaves the smallest gap.
auto least_needed(const std::vector<IndexEntry>& entries) {
  std::multiset<int64_t> times;
  for (const IndexEntry& entry : entries) times.insert(entry.time);
  const auto gap = [&](const IndexEntry& entry) {
    const auto at = times.find(entry.time);
    if (entry.time == 0 || entry.time < *times.rbegin() - kSecondsCovered) return int64_t{-1};
    return at == times.begin() || std::next(at) == times.end() ? INT64_MAX
                                                               : *std::next(at) - *std::prev(at);
  };
  const auto found =
      std::ranges::min_element(entries.rbegin(), entries.rend() - kNewestKept, {}, gap);
  return std::prev(found.base());
}

}  // namespace

std::vector<IndexEntry> read_index(const Store& store) {
  const auto bytes = store.read(kIndexName, limits::kIndexBytes);
  if (!bytes) return {};
  Json index;
  try {
    index = parse_json(*bytes, limits::kIndexBytes);
  } catch (const Error& error) {
    throw Damaged(std::string("its index is damaged: ") + error.what());
  }
  std::vector<IndexEntry> entries;
  try {
    if (index.at("version") != kIndexVersion) throw Error("its index needs a newer whittle");
    for (const Json& entry : index.at("generations")) {
      entries.push_back({entry.at("commit"), entry.at("file"), entry.value("time", int64_t{0})});
      if (!is_generation(entries.back().file))
        throw Damaged("its index names a file that is not evidence");
    }
  } catch (const Json::exception&) {
    throw Damaged("its index is damaged");
  }
  entries.resize(std::min(entries.size(), kGenerationsKept));
  return entries;
}

Evidence read_generation(const Store& store, const IndexEntry& entry) {
  auto bytes = store.read(entry.file, limits::kPackedEvidence);
  if (!bytes) throw Damaged(entry.file + " is missing");
  try {
    Evidence evidence = decode(std::move(*bytes));
    if (evidence.commit != entry.commit)
      throw Error(entry.file + " is not of the commit that the index gives");
    return evidence;
  } catch (const Error& error) {
    throw Damaged(error.what());
  }
}

void publish(Store& store,
             const std::function<EvidenceBuilder(const std::vector<IndexEntry>&)>& make) {
  store.update([&] {
    std::vector<IndexEntry> entries;
    try {
      entries = read_index(store);
    } catch (const Damaged&) {
      entries.clear();
    }
    if (entries.empty()) entries = rebuild_index(store);
    const EvidenceBuilder draft = make(entries);
    const auto bytes = std::make_shared<std::string>(encode(draft));
    // What no reader would take must not replace what they can.
    try {
      decode(bytes);
    } catch (const Error& error) {
      throw Error(std::string("the evidence was not published: ") + error.what());
    }

    std::erase_if(entries, [&](const IndexEntry& entry) { return entry.commit == draft.commit; });
    entries.insert(entries.begin(), {draft.commit, file_name(draft.commit, *bytes), draft.time});
    while (entries.size() > kGenerationsKept) entries.erase(least_needed(entries));

    Store::Update update;
    update.data[entries.front().file] = std::move(*bytes);
    OrderedJson generations = OrderedJson::array();
    for (const IndexEntry& entry : entries) {
      generations.push_back({{"commit", entry.commit}, {"file", entry.file}, {"time", entry.time}});
      update.keep.push_back(entry.file);
    }
    update.index = dump_json({{"version", kIndexVersion}, {"generations", generations}}, 1) + "\n";
    return update;
  });
}

}  // namespace whittle::evidence

#include "evidence/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "evidence/format.h"

namespace whittle::evidence {
namespace {

constexpr int kIndexVersion = 1;
constexpr size_t kGenerationsKept = 32;

class NewerIndex : public Error {
 public:
  using Error::Error;
};

// Named by content, so that a cached copy is never stale.
std::string file_name(const std::string& commit, std::string_view bytes) {
  return fmt::format("{}-{:016x}.evidence", slug(commit), stable_hash(bytes));
}

}  // namespace

std::vector<IndexEntry> read_index(const Store& store) {
  const auto bytes = store.read(kIndexName);
  if (!bytes) return {};
  const Json index = parse_json(*bytes);
  std::vector<IndexEntry> entries;
  try {
    if (index.at("version") != kIndexVersion) throw NewerIndex("its index needs a newer whittle");
    for (const Json& entry : index.at("generations")) {
      entries.push_back({entry.at("commit"), entry.at("file")});
      const std::string& file = entries.back().file;
      if (slug(file.substr(0, file.find('.'))) + ".evidence" != file)
        throw Error("its index names a strange file");
    }
  } catch (const Json::exception&) {
    throw Error("its index is damaged");
  }
  return entries;
}

Evidence read_generation(const Store& store, const IndexEntry& entry) {
  auto bytes = store.read(entry.file);
  if (!bytes) throw Error(entry.file + " is missing");
  Evidence evidence = decode(std::move(*bytes));
  if (evidence.commit != entry.commit)
    throw Error(entry.file + " is not of the commit that the index gives");
  return evidence;
}

void publish(Store& store, const std::function<Draft(const std::vector<IndexEntry>&)>& make) {
  store.update([&] {
    std::vector<IndexEntry> entries;
    bool damaged = false;
    try {
      entries = read_index(store);
    } catch (const NewerIndex&) {
      throw;
    } catch (const Error&) {
      damaged = true;
    }
    const Draft draft = make(entries);
    std::string bytes = encode(draft);
    std::erase_if(entries, [&](const IndexEntry& entry) { return entry.commit == draft.commit; });
    entries.insert(entries.begin(), {draft.commit, file_name(draft.commit, bytes)});
    entries.resize(std::min(entries.size(), kGenerationsKept));

    Store::Update update;
    update.data[entries.front().file] = std::move(bytes);
    OrderedJson generations = OrderedJson::array();
    for (const IndexEntry& entry : entries) {
      generations.push_back({{"commit", entry.commit}, {"file", entry.file}});
      if (!damaged) update.keep.push_back(entry.file);
    }
    update.index = dump_json({{"version", kIndexVersion}, {"generations", generations}}, 1) + "\n";
    return update;
  });
}

}  // namespace whittle::evidence

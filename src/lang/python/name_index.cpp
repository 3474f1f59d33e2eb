#include "lang/python/name_index.h"

#include <algorithm>

#include "base/bytes.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

constexpr const char* kModulesKey = "Modules";
constexpr const char* kImportsKey = "Imports";

}  // namespace

evidence::Table build_name_index(const Tree& tree, const Strings& paths,
                                 const evidence::FactTable& facts) {
  Strings modules;
  std::copy_if(paths.begin(), paths.end(), std::back_inserter(modules),
               [&](const std::string& path) { return facts.has(Fact::Imported, path); });
  if (modules.empty()) return {};
  ImportGraph graph(modules);
  std::unordered_map<std::string, ByteWriter> entries;
  for (size_t i = 0; i < modules.size(); ++i) {
    const std::string& path = modules[i];
    const Outline outline = OutlineCache::read(tree, path);
    graph.add(path, outline);
    entries[kModulesKey].text(path);
    find_readers(
        path, outline, false,
        [&](const std::string& name) { return facts.has(Fact::EnteredPython, path, name); },
        [&](const std::string& key, Use use, std::string_view name) {
          ByteWriter& out = entries[key];

          out.number(i);
          out.number(static_cast<uint8_t>(use));
          out.text(name);
        });
  }
  evidence::Table table{{kImportsKey, graph.encode_edges()}};
  for (const auto& [key, out] : entries) table.emplace(key, out.bytes());
  return table;
}

NameIndex::NameIndex(const evidence::Evidence& evidence, const Strings& drifted,
                     OutlineCache& before, const Strings& changed, OutlineCache& after)
    : stored_(evidence.names), before_(before), after_(after), changed_(changed) {
  for (ByteReader in(stored_.find(kModulesKey)); !in.done();) modules_.push_back(in.text());
  for (const std::string& path : drifted) {
    const auto found = std::lower_bound(modules_.begin(), modules_.end(), path);
    if (found == modules_.end() || *found != path || !before.tree().exists(path)) continue;
    drifted_.push_back(static_cast<size_t>(found - modules_.begin()));

    find_readers(
        path, before.get(path).outline, false, [](const std::string&) { return true; },
        [&](const std::string& key, Use use, std::string_view name) {
          newer_[key].push_back({*found, std::string(name), use});
        });
  }
}

std::vector<Reader> NameIndex::readers(const std::string& key) const {
  const auto newer = newer_.find(key);
  std::vector<Reader> all = newer != newer_.end() ? newer->second : std::vector<Reader>();
  for (ByteReader in(stored_.find(key)); !in.done();) {
    const std::string_view module = modules_[in.index(modules_.size())];
    const auto use = static_cast<Use>(in.index(static_cast<size_t>(Use::Exists) + 1));
    all.push_back({module, std::string(in.text()), use});
  }
  return all;
}

std::unique_ptr<ImportGraph> NameIndex::stored_imports() const {
  auto graph = std::make_unique<ImportGraph>(Strings(modules_.begin(), modules_.end()));
  graph->decode_edges(stored_.find(kImportsKey));
  return graph;
}

const ImportGraph& NameIndex::recorded_imports() {
  if (!recorded_imports_) recorded_imports_ = stored_imports();
  return *recorded_imports_;
}

const ImportGraph& NameIndex::imports() {
  if (imports_) return *imports_;
  imports_ = stored_imports();
  for (const size_t index : drifted_) {
    const std::string path(modules_[index]);
    imports_->add(path, before_.get(path).outline);
  }
  for (const std::string& path : changed_) {
    if (std::binary_search(modules_.begin(), modules_.end(), path))
      imports_->add(path, after_.get(path).outline);
  }
  return *imports_;
}

}  // namespace whittle::lang::python

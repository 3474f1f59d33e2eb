#include "lang/python/name_index.h"

#include <algorithm>

#include "base/bytes.h"
#include "lang/python/loaders.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

constexpr const char* kModulesKey = "Modules";
constexpr const char* kImportsKey = "Imports";
// Before each key of the code that no recording ran. Its modules are numbered by their own list.
const std::string kOther = "X";

using Entries = std::unordered_map<std::string, ByteWriter>;

void add_entry(ByteWriter& out, size_t module, Use use, std::string_view name) {
  out.number(module);
  out.number(static_cast<uint8_t>(use));
  out.text(name);
}

void add_entries(std::string_view bytes, const std::vector<std::string_view>& modules,
                 std::vector<Reader>& readers) {
  for (ByteReader in(bytes); !in.done();) {
    const std::string_view module = modules[in.index(modules.size())];
    const auto use = static_cast<Use>(in.index(static_cast<size_t>(Use::Exists) + 1));
    readers.push_back({module, std::string(in.text()), use});
  }
}

// With no `outline`, the module counts as one statement.
void add_module_keys(const std::string& path, std::string_view text, const Outline* outline,
                     const Emit& emit) {
  Tokens tokens;
  try {
    tokens = tokenize(text);
  } catch (const Error&) {
    return;  // Python cannot load it either
  }
  const auto add = [&](Range range, const Reader& reader) {
    std::set<std::string> keys;
    find_module_keys(path, tokens.code, range, [&](const std::string& key) { keys.insert(key); });
    for (const std::string& key : keys) {
      if (outline != nullptr || is_key_of_path(key)) emit(key, reader.use, reader.name);
    }
  };
  if (outline == nullptr || !outline->failure.empty())
    return add({0, tokens.code.size() - 1}, {path, "", Use::Evaluated});
  for (const Entity& entity : outline->entities) {
    // Each name of an import has the same tokens as the entity that loads its module.
    if (entity.loads.name.empty() || &entity == outline->entities.data() ||
        (&entity - 1)->first_token != entity.first_token)
      add(own_tokens(entity), reader_of(path, entity));
  }
}

}  // namespace

evidence::Table build_name_index(const Tree& tree, const Strings& paths,
                                 const evidence::FactTable& facts) {
  Strings modules;
  std::copy_if(paths.begin(), paths.end(), std::back_inserter(modules),
               [&](const std::string& path) { return facts.has(Fact::Imported, path); });
  if (modules.empty()) return {};
  ImportGraph graph(modules);
  Entries entries;
  size_t imported = 0;
  size_t listed = 0;
  const Emit emit = [&](const std::string& key, Use use, std::string_view name) {
    add_entry(entries[key], imported, use, name);
  };
  const Emit emit_other = [&](const std::string& key, Use use, std::string_view name) {
    add_entry(entries[kOther + key], listed, use, name);
  };
  for (const std::string& path : paths) {
    if (facts.has(Fact::Imported, path)) {
      const Outline outline = OutlineCache::read(tree, path);
      const auto entered = [&](auto& name) { return facts.has(Fact::EnteredPython, path, name); };
      graph.add(path, outline);
      entries[kModulesKey].text(path);
      find_readers(path, outline, false, entered, emit);
      find_readers_in_bodies(path, outline, std::not_fn(entered), emit_other);
      if (outline.text) add_module_keys(path, *outline.text, &outline, emit_other);
      ++imported;
    } else if (path.ends_with(".py")) {
      try {
        add_module_keys(path, tree.read(path, limits::kSourceBytes).value_or(""), nullptr,
                        emit_other);
      } catch (const TooLarge&) {
        continue;
      }
    } else {
      continue;
    }
    entries[kOther + kModulesKey].text(path);
    ++listed;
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
  add_entries(stored_.find(key), modules_, all);
  return all;
}

bool NameIndex::has_other_readers() const { return !stored_.find(kOther + kModulesKey).empty(); }

void NameIndex::add_other_readers(const std::string& key, std::vector<Reader>& readers) {
  if (all_modules_.empty()) {
    for (ByteReader in(stored_.find(kOther + kModulesKey)); !in.done();)
      all_modules_.push_back(in.text());
  }
  add_entries(stored_.find(kOther + key), all_modules_, readers);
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

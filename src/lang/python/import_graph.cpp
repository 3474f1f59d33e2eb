#include "lang/python/import_graph.h"

#include <algorithm>

#include "base/bitmap.h"
#include "base/bytes.h"
#include "base/path.h"

namespace whittle::lang::python {
namespace {

// "a/b" for both a/b.py and a/b/__init__.py.
std::string_view module_path(std::string_view path) {
  return name_of(path) == "__init__.py" ? parent_of(path) : path.substr(0, path.rfind('.'));
}

size_t dots_of(std::string_view module) {
  return std::min(module.find_first_not_of('.'), module.size());
}

// The folder that a relative import starts in, joined to the rest of its name.
std::string relative_path(std::string_view importer, std::string_view module) {
  for (size_t up = dots_of(module); up > 0; --up) importer = parent_of(importer);
  const std::string rest = replace_all(module.substr(dots_of(module)), ".", "/");
  return rest.empty() ? std::string(importer) : join_path(importer, rest);
}

}  // namespace

std::string submodule(std::string_view module, std::string_view name) {
  return std::string(module).append(module.ends_with('.') ? "" : ".").append(name);
}

ImportGraph::ImportGraph(Strings sorted_paths)
    : paths_(std::move(sorted_paths)), edges_(paths_.size()) {
  for (uint32_t i = 0; i < paths_.size(); ++i) {
    index_.emplace(paths_[i], i);
    by_stem_.emplace(name_of(module_path(paths_[i])), i);
  }
}

bool ImportGraph::is_package(std::string_view folder) const {
  return index_.contains(join_path(folder, "__init__.py"));
}

Strings ImportGraph::resolve(std::string_view importer, std::string_view module) const {
  const bool relative = module.starts_with('.');
  const std::string wanted =
      relative ? relative_path(importer, module) : replace_all(module, ".", "/");
  Strings found;
  const auto [first, last] = by_stem_.equal_range(name_of(wanted));
  for (auto entry = first; entry != last; ++entry) {
    const std::string_view path = module_path(paths_[entry->second]);
    const bool under_root = !relative && path.ends_with("/" + wanted) &&
                            !is_package(path.substr(0, path.size() - wanted.size() - 1));
    if (path == wanted || under_root) found.push_back(paths_[entry->second]);
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::string ImportGraph::absolute(std::string_view importer, std::string_view module) const {
  if (!module.starts_with('.')) return std::string(module);
  const std::string path = relative_path(importer, module);
  std::string_view root = parent_of(path);
  while (!root.empty() && is_package(root)) root = parent_of(root);
  return replace_all(relative_to(path, root), "/", ".");
}

std::vector<uint32_t> ImportGraph::loaded_by(std::string_view importer,
                                             std::string_view module) const {
  std::vector<uint32_t> loaded;
  for (const std::string& path : resolve(importer, module)) {
    loaded.push_back(index_.at(path));
    // The importer's own packages have been started already.
    for (auto folder = parent_of(path); !folder.empty() && !is_below(importer, folder);
         folder = parent_of(folder)) {
      const auto package = index_.find(join_path(folder, "__init__.py"));
      if (package != index_.end()) loaded.push_back(package->second);
    }
  }
  return loaded;
}

void ImportGraph::add(const std::string& path, const Outline& outline) {
  const auto own = index_.find(path);
  if (own == index_.end()) return;
  std::vector<uint32_t>& edges = edges_[own->second];
  for (const Entity& entity : outline.entities) {
    if (entity.role != Entity::Role::Import && entity.loads.name.empty()) continue;
    for (const uint32_t other : loaded_by(
             path, entity.loads.name.empty() ? entity.loads.module
                                             : submodule(entity.loads.module, entity.loads.name))) {
      if (!has(edges, other)) edges.push_back(other);
    }
  }
}

Bitmap ImportGraph::reached_from(std::vector<uint32_t> pending) const {
  Bitmap seen;
  while (!pending.empty()) {
    const uint32_t at = pending.back();
    pending.pop_back();
    if (seen.test(at)) continue;
    seen.set(at);
    pending.insert(pending.end(), edges_[at].begin(), edges_[at].end());
  }
  return seen;
}

bool ImportGraph::is_circular(const std::string& importer, std::string_view module) const {
  const auto own = index_.find(importer);
  return own != index_.end() && reached_from(loaded_by(importer, module)).test(own->second);
}

std::set<std::string_view> ImportGraph::closure(const std::string& path) const {
  std::vector<uint32_t> starts;
  for (std::string_view part = path; !part.empty(); part = parent_of(part)) {
    const auto found = index_.find(part == path ? path : join_path(part, "__init__.py"));
    if (found != index_.end()) starts.push_back(found->second);
  }
  std::set<std::string_view> loaded;
  for (const size_t index : reached_from(starts).members()) loaded.insert(paths_[index]);
  return loaded;
}

std::string ImportGraph::encode_edges() const {
  ByteWriter out;
  for (const std::vector<uint32_t>& edges : edges_) {
    out.number(edges.size());
    for (const uint32_t edge : edges) out.number(edge);
  }
  return out.bytes();
}

void ImportGraph::decode_edges(std::string_view bytes) {
  ByteReader in(bytes);
  for (std::vector<uint32_t>& edges : edges_) {
    for (uint64_t left = in.number(); left > 0; --left)
      edges.push_back(static_cast<uint32_t>(in.index(paths_.size())));
  }
}

}  // namespace whittle::lang::python

#include "build/buildmap/source_tree.h"

#include "base/error.h"
#include "base/path.h"
#include "evidence/build_map.h"
#include "git/repository.h"

namespace whittle::buildmap {
namespace {

// The path itself, or the submodule that holds it; "" if the commit has neither.
std::string entry_for(const std::map<std::string, std::string>& tracked, std::string_view path) {
  while (!path.empty() && !tracked.contains(std::string(path))) path = parent_of(path);
  return std::string(path);
}

std::map<std::string, std::string> ids_of(const std::string& folder, const std::string& commit) {
  try {
    return git::Repository(folder).ids(commit);
  } catch (const Error&) {
    return {};  // so that no file is as it should be
  }
}

}  // namespace

std::string id_in(const SourceTree& sources, const std::string& path) {
  if (sources.tracked) {
    const std::string entry = entry_for(*sources.tracked, path);
    return entry.empty() ? "" : sources.tracked->at(entry);
  }
  const auto bytes = DiskTree(sources.root).content(path, SIZE_MAX);
  return bytes ? git::blob_id(*bytes) : "";
}

Strings paths_in(const SourceTree& sources) {
  Strings paths;
  if (sources.tracked) {
    for (const auto& [path, id] : *sources.tracked) paths.push_back(path);
  } else {
    for (const auto& [path, kind] : DiskTree(sources.root).files("")) paths.push_back(path);
  }
  return paths;
}

Strings candidates_in(const SourceTree& sources, const std::set<std::string>& used) {
  std::set<std::string_view> names;
  std::set<std::pair<std::string_view, std::string_view>> kinds;  // a folder and an extension
  for (const std::string& path : used) {
    names.insert(name_of(path));
    // These are found by their names alone.
    if (!is_one_of(name_of(path), ".whittle.yaml CMakeLists.txt Makefile"))
      kinds.emplace(parent_of(path), extension_of(path));
  }
  Strings paths = paths_in(sources);
  std::erase_if(paths, [&](const std::string& path) {
    bool alike = evidence::is_cpp(path) || names.contains(name_of(path));
    for (std::string_view folder = path; !alike && !folder.empty();)
      alike = kinds.contains({folder = parent_of(folder), extension_of(path)});
    return !alike || used.contains(path);
  });
  return paths;
}

bool Submodules::departs(const SourceTree& sources, const std::string& path) {
  const std::string entry = sources.tracked ? entry_for(*sources.tracked, path) : "";
  if (entry.empty() || entry == path) return false;
  const std::string root = join_path(sources.root, entry);
  if (!pinned_.contains(root)) pinned_[root] = {root, ids_of(root, id_in(sources, entry)), {}};
  const SourceTree& inner = pinned_.at(root);
  const std::string rest(relative_to(path, entry));
  if (inner.tracked && !is_below(rest, entry_for(*inner.tracked, rest)))
    return id_in(inner, rest) != id_in({root, std::nullopt, {}}, rest);
  return id_in(inner, rest).empty() || departs(inner, rest);
}

}  // namespace whittle::buildmap

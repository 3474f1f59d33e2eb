#include "collect/builds.h"

#include <algorithm>

#include "base/path.h"
#include "recorder/format.h"

namespace whittle::collect {
namespace {

std::string_view stem_of(std::string_view path) {
  return name_of(path).substr(0, name_of(path).find('.'));
}

// A source that CMake wrote, as for a unity build, is in no commit. Its object's path tells it.
std::string_view mark_of(const evidence::BuildMap::Object& object) {
  return object.source.starts_with('/') ? object.product : object.source;
}

// How many objects each source gives.
std::map<std::string_view, size_t> objects_by_source(const evidence::BuildMap& map) {
  std::map<std::string_view, size_t> counts;
  for (const auto& object : map.objects) {
    if (map.file(object.source) || (object.source.starts_with('/') && !object.product.empty()))
      ++counts[mark_of(object)];
  }
  return counts;
}

}  // namespace

Products::Products(const Maps& maps, const config::Known& known) : known_(known) {
  for (const evidence::BuildMap* map : maps) {
    for (const auto& binary : map->binaries) {
      names_.insert(binary.name);
      for (const std::string& id : binary.ids) by_id_.emplace(id, binary.name);
    }
    for (const auto& object : map->objects) {
      stems_.emplace(stem_of(object.source));
      if (!object.product.empty()) objects_.emplace(name_of(object.product), object.product);
    }
    if (map->fingerprints.empty()) continue;
    const evidence::Fingerprints fingerprints = evidence::unpack_fingerprints(map->fingerprints);
    for (const auto& [path, hash] : fingerprints.files) names_.emplace(name_of(path));
    add_places(*map, fingerprints);
  }
}

// Binaries of one name count as one, so all of them must have been taken apart.
void Products::add_places(const evidence::BuildMap& map,
                          const evidence::Fingerprints& fingerprints) {
  std::map<std::string_view, Places*> by_name;
  std::set<std::string_view> unexplained;
  for (const auto& [path, binary] : fingerprints.binaries) {
    Places*& places = by_name[binary.name];
    if (places == nullptr) places = &places_.emplace_back();
    if (binary.places.empty()) unexplained.insert(binary.name);
    places->insert(binary.places.begin(), binary.places.end());
  }
  for (const auto& binary : map.binaries) {
    if (!by_name.contains(binary.name) || unexplained.contains(binary.name)) continue;
    for (const std::string& id : binary.ids)
      places_by_id_.emplace(binary.name + " " + id, by_name.at(binary.name));
  }
}

std::vector<const Products::Places*> Products::places_in(std::string_view name,
                                                         std::string_view ids) const {
  std::vector<const Places*> found;
  for (const std::string_view id : split(ids, " ")) {
    for (auto [at, end] = places_by_id_.equal_range(std::string(name) + " " + std::string(id));
         at != end; ++at) {
      if (!has(found, at->second)) found.push_back(at->second);
    }
  }
  return found;
}

Strings Products::named_by(std::string_view ids) const {
  Strings names;
  for (const std::string_view id : split(ids, " ")) {
    const auto [first, last] = by_id_.equal_range(id);
    for (auto entry = first; entry != last; ++entry) names.push_back(entry->second);
  }
  return names;
}

std::optional<std::string_view> Products::at(std::string_view path) const {
  if (stems_.empty()) return std::nullopt;
  if (names_.contains(name_of(path))) return name_of(path);
  const bool object =
      (path.ends_with(".o") || path.ends_with(".obj")) && stems_.contains(stem_of(path));
  if (object || (path.ends_with(".a") && !known_.system.match(path))) return "";
  return std::nullopt;
}

std::optional<std::string_view> Products::build_folder_of(std::string_view path) const {
  for (auto [at, end] = objects_.equal_range(name_of(path)); at != end; ++at) {
    if (path.ends_with("/" + std::string(at->second)))
      return path.substr(0, path.size() - at->second.size() - 1);
  }
  return std::nullopt;
}

ListedTools::ListedTools(const Maps& maps, const Products& products, const RecordingFile& file,
                         const Locator& locator) {
  std::map<std::string, std::set<std::string_view>, std::less<>> compiles;  // by source
  file.for_each([&](char kind, std::string_view tool, std::string_view path) {
    if (kind == kRecordToolOutput && tool.starts_with(kIdOfCompile))
      objects_.emplace(clamped_path(path), tool);
    if (kind == kRecordToolOutput && tool.starts_with(kIdOfLink) &&
        (products.at(path) || path.ends_with("device_link.o")))
      tools_.insert(tool);
    if (kind != kRecordCompile) return;
    for (const std::string& source : locator.locate(path)) compiles[source].insert(tool);
  });
  for (const evidence::BuildMap* map : objects_.empty() ? Maps() : maps) {
    for (const auto& object : map->objects) {
      if (!object.source.starts_with('/') || object.product.empty()) continue;
      for (const auto& [path, tool] : objects_) {
        if (path.ends_with("/" + object.product)) compiles[object.product].insert(tool);
      }
    }
  }
  std::map<std::string_view, size_t> listed;
  for (const evidence::BuildMap* map : compiles.empty() ? Maps() : maps) {
    const auto counts = objects_by_source(*map);
    if (!std::all_of(counts.begin(), counts.end(), [&](const auto& entry) {
          const auto found = compiles.find(entry.first);
          return found != compiles.end() && found->second.size() >= entry.second;
        }))
      continue;
    built_.push_back(map);
    for (const auto& [source, count] : counts) listed[source] += count;
  }
  // One compile too many is another build's, and nothing says which.
  for (const auto& [source, tools] : compiles) {
    if (const auto found = listed.find(source);
        found != listed.end() && found->second == tools.size())
      tools_.insert(tools.begin(), tools.end());
  }
}

bool ListedTools::is_another_builds(std::string_view path) const {
  const auto found = objects_.find(clamped_path(path));
  return found != objects_.end() && !has(found->second);
}

bool ListedTools::built_all_with(const std::string& path) const {
  return any(built_, [&](auto* map) { return map->file(path).has_value(); });
}

}  // namespace whittle::collect

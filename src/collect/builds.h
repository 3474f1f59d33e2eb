// What a job did with the sources and products of the mapped builds.
#pragma once

#include <list>
#include <map>
#include <set>

#include "collect/locator.h"
#include "config/config.h"
#include "evidence/fingerprints.h"

namespace whittle::collect {

using Maps = std::vector<const evidence::BuildMap*>;

// The files that the maps' builds write.
class Products {
 public:
  Products(const Maps& maps, const config::Known& known);

  // The mapped binaries that have one of these ids.
  Strings named_by(std::string_view ids) const;

  // The functions of the mapped binaries with this name and one of these ids, by their addresses.
  using Places = std::multimap<uint64_t, std::string>;
  std::vector<const Places*> places_in(std::string_view name, std::string_view ids) const;

  // The name of a file that a build made; "" for an object or archive that may hold mapped code; or
  // none.
  std::optional<std::string_view> at(std::string_view path) const;
  // If the path is that of a mapped object, its build folder.
  std::optional<std::string_view> build_folder_of(std::string_view path) const;

 private:
  void add_places(const evidence::BuildMap& map, const evidence::Fingerprints& fingerprints);

  const config::Known& known_;
  std::set<std::string, std::less<>> names_;
  std::multimap<std::string, std::string, std::less<>> by_id_;
  std::list<Places> places_;
  std::multimap<std::string, const Places*> places_by_id_;  // after the binary's name and a space
  std::set<std::string, std::less<>> stems_;                // of the sources
  std::multimap<std::string_view, std::string_view> objects_;  // their paths, by name
};

// The compiles and links of one job that are the maps' own.
class ListedTools {
 public:
  // `maps` are those of the job's target.
  ListedTools(const Maps& maps, const Products& products, const RecordingFile& file,
              const Locator& locator);

  bool has(std::string_view tool) const { return tools_.contains(tool); }

  // True for an object that an unlisted compile wrote. What that read counts by itself.
  bool is_another_builds(std::string_view path) const;

  // True if the job built all of a map that has `path`. A build that only looked at the file may
  // have left out a command that reads it.
  bool built_all_with(const std::string& path) const;

 private:
  Maps built_;
  std::set<std::string_view> tools_;
  std::map<std::string, std::string_view> objects_;  // with the compile that wrote each
};

}  // namespace whittle::collect

#include "collect/found.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "recorder/format.h"

namespace whittle::collect {

Found find_files(const Strings& folders, const Strings& maps, Warnings& warnings) {
  std::set<std::string> paths;
  for (const std::string& folder : folders) {
    std::error_code error;
    std::error_code unreadable;  // such a link is no recording
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, error)) {
      if (entry.is_regular_file(unreadable)) paths.insert(entry.path().string());
    }
    if (error) warnings.push_back(folder + ": " + error.message());
  }
  Found found{{}, maps};
  for (const std::string& path : paths) {
    if (path.ends_with(".map.json.gz")) {
      if (!has(found.maps, path)) found.maps.push_back(path);
    } else if (path.ends_with(WHITTLE_RECORDING_SUFFIX)) {
      found.recordings.push_back(path);
    } else if (!has(found.maps, path)) {
      warnings.push_back("ignoring " + path + ": it is not a finished recording");
    }
  }
  return found;
}

void add_maps(const Strings& files, evidence::EvidenceBuilder& draft, Warnings& warnings) {
  for (const std::string& path : files) {
    try {
      evidence::BuildMap map = evidence::read_build_map(path);
      if (map.problem.empty() && (map.commit.size() < 7 || !draft.commit.starts_with(map.commit)))
        map.problem = "it was made at another commit, " + map.commit;
      if (!map.problem.empty())
        warnings.push_back(
            fmt::format("{} can add steps but not skip them: {}", path, map.problem));
      map.commit = draft.commit;
      draft.maps.push_back(std::move(map));
    } catch (const Error& error) {
      warnings.push_back(std::string("ignoring a map: ") + error.what());
    }
  }
}

}  // namespace whittle::collect

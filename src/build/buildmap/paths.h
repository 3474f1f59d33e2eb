#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace whittle::buildmap {

// While one lives, each folder is resolved only once. Thousands of headers lie in a few folders.
struct SteadyFolders {
  SteadyFolders();
  SteadyFolders(const SteadyFolders&) = delete;
  SteadyFolders& operator=(const SteadyFolders&) = delete;
  ~SteadyFolders();
};

// `path` as seen from `folder`, without `.` and `..`. Links are followed only where `..` needs it.
std::string absolute_path(std::string_view folder, std::string_view path);

// With all links followed, as far as the path exists.
std::string real_path(const std::string& path);

// In nanoseconds. Empty if the file is missing.
std::optional<int64_t> modified_at(const std::string& path);

}  // namespace whittle::buildmap

#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

// Paths inside a repository: relative, with `/`, and "" for the root.
namespace whittle {

std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
// With its dot; "" if there is none.
std::string_view extension_of(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);
// True if `path` lies below `folder`, and is not `folder` itself.
bool is_below(std::string_view path, std::string_view folder);
inline bool is_at_or_below(std::string_view path, std::string_view folder) {
  return path == folder || is_below(path, folder);
}
// The outermost of `folders` that is `path` or holds it; or "". The root does not count.
std::string_view holder_of(std::string_view path,
                           const std::set<std::string, std::less<>>& folders);
// `path` without its leading `folder`, which it must be at or below.
std::string_view relative_to(std::string_view path, std::string_view folder);
// Resolves `.`, `..` and extra slashes. Empty if the path climbs out of the root.
std::optional<std::string> normal_path(std::string_view path);
// The same, but `..` stops at the root.
std::string clamped_path(std::string_view path);

}  // namespace whittle

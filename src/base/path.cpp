#include "base/path.h"

#include <algorithm>

#include "base/budget.h"

namespace whittle {
namespace {

std::string resolve_dots(std::string_view path, bool& escaped) {
  Budget::spend(200 + 20 * path.size());
  std::string out;
  out.reserve(path.size());
  for (std::string_view part; !path.empty();
       path.remove_prefix(std::min(part.size() + 1, path.size()))) {
    part = path.substr(0, path.find('/'));
    if (part == "..") {
      escaped = escaped || out.empty();
      out.resize(parent_of(out).size());
    } else if (!part.empty() && part != ".") {
      out.append(out.empty() ? "" : "/").append(part);
    }
  }
  return out;
}

}  // namespace

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view extension_of(std::string_view path) {
  const std::string_view name = name_of(path);
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(dot);
}

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path.append(folder).append(folder.empty() || name.empty() ? "" : "/").append(name);
  return path;
}

bool is_below(std::string_view path, std::string_view folder) {
  Budget::spend(10);
  if (folder.empty()) return !path.empty();
  return path.size() > folder.size() && path[folder.size()] == '/' && path.starts_with(folder);
}

std::string_view holder_of(std::string_view path,
                           const std::set<std::string, std::less<>>& folders) {
  std::string_view holder;
  for (; !path.empty(); path = parent_of(path)) {
    if (folders.contains(path)) holder = path;
  }
  return holder;
}

std::string_view relative_to(std::string_view path, std::string_view folder) {
  path.remove_prefix(folder.size());
  if (!folder.empty() && !path.empty()) path.remove_prefix(1);
  return path;
}

std::optional<std::string> normal_path(std::string_view path) {
  bool escaped = false;
  std::string out = resolve_dots(path, escaped);
  if (escaped) return std::nullopt;
  return out;
}

std::string clamped_path(std::string_view path) {
  bool escaped = false;
  return resolve_dots(path, escaped);
}

}  // namespace whittle

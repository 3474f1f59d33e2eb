#include "base/tree.h"

#include <algorithm>
#include <filesystem>

#include "base/budget.h"
#include "base/error.h"
#include "base/files.h"
#include "base/path.h"

namespace whittle {

namespace fs = std::filesystem;

bool Tree::leads_to_entry(const std::string& path) const {
  const Strings way = route(path);
  return !path.empty() && (exists(path) || (!way.empty() && exists(way.back())));
}

Strings Tree::route(std::string_view path) const {
  constexpr size_t kMostLinks = 40;
  Strings met;
  std::string current(path);
  for (size_t end = 0; end < current.size();) {
    end = std::min(current.find('/', end + 1), current.size());
    const std::string front = current.substr(0, end);
    const EntryKind found = kind(front);
    if (found == EntryKind::None) break;
    if (found != EntryKind::Symlink) continue;
    const auto target = content(front, limits::kPathBytes);
    if (!target || target->starts_with('/') || met.size() == kMostLinks) return {};
    const auto next = normal_path(join_path(parent_of(front), *target) + current.substr(end));
    if (!next) return {};
    met.push_back(front);
    current = *next;
    end = 0;
  }
  met.push_back(current);
  return met;
}

std::optional<std::string> Tree::read(std::string_view path, size_t limit) const {
  const Strings way = route(path);
  if (way.empty()) return std::nullopt;
  return content(way.back(), limit);
}

Listing Tree::files(std::string_view folder) const {
  Listing found;
  walk(folder, [&](const std::string& path, EntryKind kind) {
    found.emplace_hint(found.end(), path, kind);
  });
  return found;
}

EntryKind DiskTree::kind(std::string_view path) const {
  std::error_code ignored;
  switch (fs::symlink_status(join_path(root_, path), ignored).type()) {
    case fs::file_type::regular:
      return EntryKind::File;
    case fs::file_type::symlink:
      return EntryKind::Symlink;
    case fs::file_type::directory:
      return EntryKind::Folder;
    default:
      return EntryKind::None;
  }
}

std::optional<std::string> DiskTree::content(std::string_view path, size_t limit) const {
  const EntryKind found = kind(path);
  std::error_code ignored;
  if (found == EntryKind::Symlink)
    return fs::read_symlink(join_path(root_, path), ignored).string();
  if (found != EntryKind::File) return std::nullopt;
  try {
    return read_file(join_path(root_, path), limit);
  } catch (const TooLarge&) {
    throw TooLarge(over_limit_message("its size", limit));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void DiskTree::walk(std::string_view folder, const Visitor& visit) const {
  // A link may lead out of the repository. A commit's tree does not follow one either.
  if (route(folder).size() != 1) return;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(join_path(root_, folder), ignored)) {
    const std::string name = entry.path().filename().string();
    const std::string path = join_path(folder, name);
    if (name == ".git") continue;
    const EntryKind found = kind(path);
    found == EntryKind::Folder ? walk(path, visit) : visit(path, found);
  }
}

void add_aliases(const Tree& tree, const Strings& links, std::vector<Change>& changes) {
  for (const std::string& link : links) {
    const Strings route = tree.route(link);
    if (route.empty() && !tree.content(link, limits::kPathBytes))
      throw UntrustedDiff("this clone lacks the target of the link " + link);
    for (size_t i = 1; i < route.size(); ++i) {
      for (Change& change : changes) {
        const bool leads_there =
            !route[i].empty() && is_at_or_below(change.path, route[i]) && !is_below(link, route[i]);
        if (!leads_there) continue;
        Budget::spend(10'000);
        change.aliases.push_back(join_path(link, relative_to(change.path, route[i])));
      }
    }
  }
}

}  // namespace whittle

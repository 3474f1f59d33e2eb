#include "collect/locator.h"

#include <algorithm>

#include "base/path.h"
#include "recorder/format.h"

namespace whittle::collect {
namespace {

constexpr std::string_view kEmptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

// How many names two paths have in common at their ends.
size_t common_tail(std::string_view a, std::string_view b) {
  size_t count = 0;
  for (; !a.empty() && !b.empty() && name_of(a) == name_of(b); a = parent_of(a), b = parent_of(b))
    ++count;
  return count;
}

template <class Table>
std::vector<std::string_view> best_matches(const Table& table, std::string_view key,
                                           std::string_view path, size_t least) {
  std::vector<std::string_view> best;
  const auto [first, last] = table.equal_range(key);
  for (auto entry = first; entry != last; ++entry) {
    const size_t tail = common_tail(path, entry->second);
    if (tail > least) best.clear();
    if (tail >= least) best.push_back(entry->second);
    least = std::max(least, tail);
  }
  return best;
}

}  // namespace

Snapshot::Snapshot(const Tree& commit_tree, std::map<std::string, std::string> blob_ids)
    : tree(commit_tree), ids(std::move(blob_ids)), kinds(tree.files("")) {
  for (const auto& [path, id] : ids) {
    by_id.emplace(id, path);
    if (path.ends_with(".py")) python_by_name.emplace(name_of(path), path);
  }
  plain_ = std::all_of(kinds.begin(), kinds.end(),
                       [](auto& entry) { return entry.second == EntryKind::File; });
}

Strings Snapshot::route(const std::string& path) const {
  for (std::string_view part = path; !plain_ && !part.empty(); part = parent_of(part)) {
    const auto found = kinds.find(std::string(part));
    if (found == kinds.end() || found->second == EntryKind::File) continue;
    if (found->second == EntryKind::Submodule) return {found->first};
    Strings way = tree.route(path);
    if (way.empty()) return {found->first};  // it leads out of the repository
    for (std::string& last : way.back() == path ? Strings() : route(way.back()))
      way.push_back(std::move(last));
    return way;
  }
  return {path};
}

Locator::Locator(const Snapshot& snapshot, const RecordingFile& recording)
    : snapshot_(snapshot), root_(clamped_path(recording.root)) {
  recording.for_each([&](char kind, std::string_view id, std::string_view path) {
    if (kind == kRecordBlob) add_copy(clamped_path(path), id);
  });
}

void Locator::add_copy(std::string_view path, std::string_view id) {
  on_disk_.emplace(path);
  if (is_below(path, root_) && snapshot_.ids.contains(std::string(relative_to(path, root_))))
    return;
  // Every package has an empty __init__.py, so such a file must agree in its folder too.
  for (std::string_view original :
       best_matches(snapshot_.by_id, id, path, id == kEmptyBlob ? 2 : 0)) {
    std::string_view copy = path;
    const auto note = [&] {
      const auto [first, last] = copies_.equal_range(copy);
      if (std::none_of(first, last, [&](auto& entry) { return entry.second == original; }))
        copies_.emplace(copy, original);
    };
    note();
    // The outermost folder that the two share, or else the folders that hold them.
    const size_t tail = common_tail(copy, original);
    for (size_t up = 0; up < (tail > 1 ? tail - 1 : tail); ++up) {
      copy = parent_of(copy);
      original = parent_of(original);
    }
    note();
  }
}

Strings Locator::locate(std::string_view absolute) const {
  const std::string path = clamped_path(absolute);
  Strings found;
  if (is_at_or_below(path, root_)) found.emplace_back(relative_to(path, root_));
  for (std::string_view part = path; !copies_.empty() && !part.empty(); part = parent_of(part)) {
    const auto [first, last] = copies_.equal_range(part);
    for (auto entry = first; entry != last; ++entry) {
      std::string original = join_path(entry->second, relative_to(path, part));
      if (!has(found, original)) found.push_back(std::move(original));
    }
  }
  std::erase_if(found, [](const std::string& own) { return is_at_or_below(own, ".git"); });
  return found;
}

Strings Locator::locate_module(std::string_view path) const {
  Strings found = locate(path);
  if (on_disk_.contains(clamped_path(path))) return found;
  for (const std::string_view original :
       best_matches(snapshot_.python_by_name, name_of(path), path, 1))
    found.emplace_back(original);
  return found;
}

}  // namespace whittle::collect

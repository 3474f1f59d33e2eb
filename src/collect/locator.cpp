#include "collect/locator.h"

#include <algorithm>

#include "base/path.h"
#include "git/repository.h"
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

// Each packager's file says it as `name = "ops"`, with or without the spaces and quotes.
void add_distributions(std::string_view text, std::set<std::string>& names) {
  for (size_t at = 0; (at = text.find("name", at)) != std::string_view::npos;) {
    const size_t sign = text.find_first_not_of(' ', at += 4);
    if (sign == std::string_view::npos || text[sign] != '=') continue;
    const std::string_view rest =
        text.substr(std::min(text.find_first_not_of("= \"'", sign), text.size()));
    names.insert(evidence::distribution_name(rest.substr(0, rest.find_first_of("\"', \r\n"))));
  }
}

}  // namespace

Snapshot::Snapshot(const Tree& commit_tree, std::map<std::string, std::string> blob_ids)
    : tree(commit_tree), ids(std::move(blob_ids)) {
  for (const auto& [path, id] : ids) {
    files.insert(path);
    by_id.emplace(id, path);
    by_name.emplace(name_of(path), path);
    for (auto folder = parent_of(path); !folder.empty() && folders.insert(folder).second;)
      folder = parent_of(folder);
  }
  for (const std::string_view folder : folders) {
    if (files.contains(join_path(folder, "__init__.py")) &&
        !files.contains(join_path(parent_of(folder), "__init__.py")))
      packages.insert(name_of(folder));
  }
  for (const std::string_view folder : folders) stems.insert(name_of(folder));
  for (const std::string_view path : files) {
    // A module is often named after a library that it uses.
    if (!is_one_of(extension_of(path), ".py .pyi .md .rst"))
      stems.insert(name_of(path).substr(0, name_of(path).find('.')));
  }
  for (const char* name : {"pyproject.toml", "setup.cfg", "setup.py"}) {
    for (auto [at, end] = by_name.equal_range(name); at != end; ++at)
      add_distributions(tree.content(std::string(at->second), SIZE_MAX).value_or(""),
                        distributions);
  }
  tree.walk("", [&](const std::string& path, EntryKind kind) {
    if (kind != EntryKind::File) odd.emplace(path, kind);
  });
}

Strings Snapshot::route(const std::string& path) const {
  for (std::string_view part = path; !odd.empty() && !part.empty(); part = parent_of(part)) {
    const auto found = odd.find(std::string(part));
    if (found == odd.end()) continue;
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
    if (kind != kRecordBlob && kind != kRecordWritten) return;
    // The job's own edit of a tracked file is neither a copy nor dirt.
    const std::string file = clamped_path(path);
    if (kind == kRecordBlob || !is_below(file, root_) ||
        !snapshot.files.contains(relative_to(file, root_)))
      add_copy(file, id);
  });
}

void Locator::add_copy(std::string_view path, std::string_view id) {
  on_disk_.emplace(path);
  const auto own = is_below(path, root_) ? snapshot_.ids.find(std::string(relative_to(path, root_)))
                                         : snapshot_.ids.end();
  if (own != snapshot_.ids.end()) {
    if (own->second == id || !dirty.empty()) return;
    // A checkout may differ from its blob by Git LFS or by line ends.
    const std::string text = snapshot_.tree.content(own->first, SIZE_MAX).value_or("");
    if (!text.starts_with("version https://git-lfs") &&
        git::blob_id(replace_all(text, "\n", "\r\n")) != id)
      dirty = own->first;
    return;
  }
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
    // An image's copy of the whole tree has a root too. Installed packages share theirs with
    // others.
    if (original.empty() || !parent_of(original).empty() || tail < 2 || is_below(path, root_) ||
        parent_of(copy).ends_with("-packages"))
      continue;
    copy = parent_of(copy);
    original = "";
    note();
  }
}

bool Locator::is_tracked(const Strings& paths) const {
  return any(paths, [&](const std::string& path) {
    return snapshot_.files.contains(path) || snapshot_.folders.contains(path);
  });
}

// torch/onnx/__init__.py is no copy of lib/onnx/__init__.py, unless the repository has a "torch".
bool Locator::is_of_another_package(std::string_view path) const {
  const size_t start = path.rfind("-packages/");
  if (start == std::string_view::npos) return false;
  const std::string_view rest = path.substr(path.find('/', start) + 1);
  const std::string_view package = rest.substr(0, rest.find('/'));
  if (folder_names_.empty()) {
    folder_names_.emplace();
    for (const std::string_view folder : snapshot_.folders) folder_names_.insert(name_of(folder));
  }
  return package != rest && !folder_names_.contains(package);
}

Strings Locator::locate(std::string_view absolute, bool folder) const {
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
  // A copy that was rewritten or deleted, and a folder that was only listed, have just their names.
  if (!is_tracked(found) && !is_of_another_package(path) &&
      !(is_below(path, root_) && !folder && !on_disk_.contains(path))) {
    const size_t least = name_of(parent_of(path)) == "bin" ? 1 : 2;
    for (const std::string_view original :
         best_matches(snapshot_.by_name, name_of(path), path, least))
      found.emplace_back(original);
    for (size_t slash = path.find('/'); folder && slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
      if (snapshot_.folders.contains(std::string_view(path).substr(slash + 1)))
        found.push_back(path.substr(slash + 1));
    }
  }
  std::erase_if(found, [](const std::string& own) { return is_at_or_below(own, ".git"); });
  return found;
}

Strings Locator::locate_module(std::string_view path) const {
  Strings found = locate(path);
  if (is_tracked(found) || on_disk_.contains(clamped_path(path)) || is_of_another_package(path))
    return found;
  for (const std::string_view original : best_matches(snapshot_.by_name, name_of(path), path, 1))
    found.emplace_back(original);
  return found;
}

}  // namespace whittle::collect

#include "runners/left_files.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>

namespace whittle::recorder {

LeftFiles::LeftFiles(std::string root, std::string scratch)
    : root_(std::move(root) + "/"), scratch_(std::move(scratch) + "/") {}

// Tools keep their notes under names that start with a dot, and counts of coverage only add up.
bool LeftFiles::is_shared(const std::string& path, bool has_own_name) const {
  if (path.starts_with(scratch_) || path.ends_with(".gcda") || path.ends_with(".profraw"))
    return false;
  if (path.starts_with(root_)) return path.find("/.", root_.size() - 1) == std::string::npos;
  return !has_own_name && path.find("/.") == std::string::npos &&
         strcasestr(path.c_str(), "cache") == nullptr;
}

std::vector<LeftFile> LeftFiles::of_test(const std::string& changes) {
  std::map<std::string, LeftFile> files;
  std::set<std::filesystem::path> own;
  std::istringstream entries(changes);
  for (std::string entry; std::getline(entries, entry, '\0');) {
    const size_t at = entry.find(' ') + 1;
    if (at == 0 || at + 2 >= entry.size()) continue;
    const bool was_there = entry[at] == '+';
    const char change = entry[at + 1];
    const auto path = std::filesystem::path(entry.substr(at + 2)).lexically_normal();
    if (change == 'o' && was_there) continue;
    const bool is_new = change == 't' || change == 'o';
    bool is_own = change == 't';
    for (auto folder = path; !is_own && folder.has_relative_path(); folder = folder.parent_path())
      is_own = own.contains(folder);
    if (is_new) own.insert(path.has_filename() ? path : path.parent_path());
    if (is_own || !is_shared(path, is_new)) continue;
    // A compiler removes temporary files that libc named where no hook saw it.
    const LeftFile first{path, was_there && is_shared(path, true)};
    files.try_emplace(path, first).first->second.renamed |= change == 'r';
  }
  std::vector<LeftFile> left;
  for (auto& [path, file] : files) {
    const auto next = found_.find(path);
    file.lasts = next == found_.end();
    file.is_there = file.lasts ? access(path.c_str(), F_OK) == 0 : next->second;
    found_[path] = file.was_there;
    if (file.was_there || file.is_there) left.push_back(file);
  }
  return left;
}

}  // namespace whittle::recorder

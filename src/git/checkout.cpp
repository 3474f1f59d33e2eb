#include "git/checkout.h"

#include <filesystem>

#include "base/files.h"
#include "base/path.h"

namespace whittle::git {

namespace fs = std::filesystem;

namespace {

// Moves `at` along `path` as the kernel would, noting each link on the way.
void follow(const fs::path& path, fs::path& at, Strings& links) {
  constexpr size_t kMostLinks = 40;
  std::error_code ignored;
  for (const fs::path& name : path) {
    if (name.empty() || name == ".") continue;
    const fs::path next = name == ".." ? at.parent_path() : at / name;
    if (links.size() < kMostLinks && fs::is_symlink(next, ignored)) {
      links.push_back(next.string());
      follow(fs::read_symlink(next, ignored), at, links);
    } else {
      at = next;
    }
  }
}

}  // namespace

Checkout::Checkout(const std::string& folder) {
  try {
    root = repository.emplace(folder).work_tree();
  } catch (const Error& error) {
    problem = error.what();
    std::error_code ignored;
    root = fs::weakly_canonical(folder, ignored).string();
  }
}

std::unique_ptr<Tree> Checkout::tree(const std::string& commit) const {
  if (commit.empty() || !repository) return std::make_unique<DiskTree>(root);
  return repository->tree(commit);
}

Strings Checkout::paths_of(const std::string& file) const {
  if (file.empty() || file == "-" || root.empty()) return {};
  std::error_code ignored;
  Strings links;
  fs::path at;
  follow(fs::absolute(file, ignored), at, links);
  Strings paths;
  for (const std::string& link : links) {
    if (is_below(link, root)) paths.emplace_back(relative_to(link, root));
  }
  if (is_at_or_below(at.string(), root))
    paths.push_back(clamped_path(relative_to(at.string(), root)));
  return paths;
}

std::string Checkout::path_of(const std::string& file) const {
  if (file.empty() || file == "-" || root.empty()) return "";
  std::error_code ignored;
  // Links inside the work tree are left for each commit to follow in its own way.
  fs::path at;
  for (const fs::path& name : fs::absolute(file, ignored)) {
    const bool inside = is_at_or_below(at.string(), root) && name != "..";
    at = inside ? at / name : fs::weakly_canonical(at / name, ignored);
  }
  return is_below(at.string(), root) ? clamped_path(relative_to(at.string(), root)) : "";
}

std::string Checkout::read(const std::string& file) const {
  const std::string commit = head();
  for (const std::string& path : commit.empty() ? Strings() : paths_of(file)) {
    if (DiskTree(root).route(path).empty() && tree(commit)->exists(path))
      throw InputError(path, 1, "it is a link that leads out of the repository, or nowhere");
  }
  return read_input(file);
}

}  // namespace whittle::git

#include "cli/checkout.h"

#include <filesystem>

#include "base/files.h"
#include "base/limits.h"
#include "base/path.h"
#include "config/config.h"
#include "yaml/parse.h"

namespace whittle::cli {

namespace fs = std::filesystem;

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
  // Each name is resolved as the kernel would, so that no link on the way goes unnoticed.
  std::error_code ignored;
  const fs::path full = fs::absolute(file, ignored);
  Strings paths;
  fs::path at;
  for (const fs::path& name : full) {
    const std::string next = (at / name).lexically_normal().string();
    at = fs::weakly_canonical(next, ignored);
    if (!is_below(next, root) || !fs::is_symlink(next, ignored)) continue;
    paths.emplace_back(relative_to(next, root));
    const Strings route = DiskTree(root).route(paths.back());
    paths.insert(paths.end(), route.begin(), route.end());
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

bool leads_to_entry(const Tree& tree, const std::string& path) {
  const Strings route = tree.route(path);
  return !path.empty() && (tree.exists(path) || (!route.empty() && tree.exists(route.back())));
}

std::string read_input(const std::string& file) {
  try {
    return read_file(file, limits::kYamlBytes);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

yaml::Node read_config(const Tree& tree, const std::string& path) {
  return leads_to_entry(tree, path) ? yaml::parse(path, config::read_yaml_text(tree, path))
                                    : yaml::Node();
}

}  // namespace whittle::cli

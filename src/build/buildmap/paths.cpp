#include "build/buildmap/paths.h"

#include <sys/stat.h>

#include <filesystem>
#include <mutex>
#include <unordered_map>

#include "base/path.h"
#include "base/text.h"

namespace whittle::buildmap {
namespace {

std::mutex g_folders_lock;
std::optional<std::unordered_map<std::string, std::string>> g_real_folders;

std::string resolved(const std::string& path) {
  std::error_code error;
  const auto real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : "/" + clamped_path(real.string());
}

std::string real_folder(const std::string& path) {
  const std::lock_guard guard(g_folders_lock);
  if (!g_real_folders) return resolved(path);
  const auto [known, is_new] = g_real_folders->try_emplace(path);
  if (is_new) known->second = resolved(path);
  return known->second;
}

}  // namespace

SteadyFolders::SteadyFolders() {
  const std::lock_guard guard(g_folders_lock);
  g_real_folders.emplace();
}

SteadyFolders::~SteadyFolders() {
  const std::lock_guard guard(g_folders_lock);
  g_real_folders.reset();
}

std::string absolute_path(std::string_view folder, std::string_view path) {
  std::string full = path.starts_with('/') ? std::string(path) : join_path(folder, path);
  if (const size_t up = full.rfind("/../"); up != std::string::npos) {
    full = real_folder(full.substr(0, up + 3)) + full.substr(up + 3);
  }
  return "/" + clamped_path(full);
}

std::string real_path(const std::string& path) {
  struct stat info {};
  if (!path.starts_with('/') || lstat(path.c_str(), &info) != 0 || S_ISLNK(info.st_mode))
    return resolved(path);
  if (S_ISDIR(info.st_mode)) return real_folder(path);
  const size_t name = path.rfind('/') + 1;
  const std::string folder = real_folder(path.substr(0, name));
  return folder + (folder.ends_with('/') ? "" : "/") + path.substr(name);
}

std::optional<int64_t> modified_at(const std::string& path) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return int64_t{info.st_mtim.tv_sec} * 1'000'000'000 + info.st_mtim.tv_nsec;
}

}  // namespace whittle::buildmap

#include "build/buildmap/paths.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/path.h"
#include "base/text.h"

namespace whittle::buildmap {

std::string absolute_path(std::string_view folder, std::string_view path) {
  std::string full = path.starts_with('/') ? std::string(path) : join_path(folder, path);
  if (const size_t up = full.rfind("/../"); up != std::string::npos) {
    full = real_path(full.substr(0, up + 3)) + full.substr(up + 3);
  }
  return "/" + clamped_path(full);
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const auto real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : "/" + clamped_path(real.string());
}

std::optional<int64_t> modified_at(const std::string& path) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return int64_t{info.st_mtim.tv_sec} * 1'000'000'000 + info.st_mtim.tv_nsec;
}

}  // namespace whittle::buildmap

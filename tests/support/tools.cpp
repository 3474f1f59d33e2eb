#include "support/tools.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace whittle::test {

std::string tools_folder() {
  // Read once, since some tests move the home.
  static const std::string folder = [] {
    std::string chosen = environment("WHITTLE_TOOLS");
    if (!chosen.empty()) return chosen;
    const std::string cache = environment("XDG_CACHE_HOME");
    return (cache.empty() ? environment("HOME") + "/.cache" : cache) + "/whittle-tools";
  }();
  return folder;
}

std::string tool(const std::string& path) {
  std::string file = std::filesystem::path(tools_folder()) / path;
  if (!std::filesystem::exists(file)) throw Error(file + " is missing; " + kRunSetUp);
  return file;
}

}  // namespace whittle::test

#include "ci/systems.h"

#include <map>

#include "base/text.h"

namespace whittle::ci {

void add_systems(const std::string& names, std::set<std::string>& systems) {
  static const std::map<std::string_view, const char*> known{
      {"win", "windows"},      {"macos", "macos"},     {"mac", "macos"},    {"osx", "macos"},
      {"darwin", "macos"},     {"freebsd", "freebsd"}, {"arm", "aarch64"},  {"aarch", "aarch64"},
      {"graviton", "aarch64"}, {"amd64", "x86_64"},    {"x86", "x86_64"},   {"x64", "x86_64"},
      {"ppc64le", "ppc64le"},  {"s390x", "s390x"},     {"riscv", "riscv64"}};
  const std::string text = lower(names);
  if (contains(text, "windows")) systems.insert("windows");
  for (const std::string_view word : split(text, " \n-_.,:=/")) {
    for (const std::string_view form :
         {word, word.substr(0, word.find_last_not_of("0123456789") + 1)}) {
      if (const auto found = known.find(form); found != known.end()) systems.insert(found->second);
    }
  }
}

}  // namespace whittle::ci

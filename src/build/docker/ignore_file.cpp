#include "build/docker/ignore_file.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "build/docker/dockerfile.h"

namespace whittle::docker {

IgnoreFile::IgnoreFile(std::string_view bytes) {
  for (std::string_view line : lines_of(docker_text(bytes))) {
    if (line.starts_with('#') || trim(line).empty()) continue;
    line = trim(line);
    const bool rescues = line.starts_with('!');
    if (rescues) line = trim(line.substr(1));
    if (line.empty()) throw Error("a '!' has no pattern");
    if (const auto pattern = normal_path(line))
      rules_.push_back({Glob(*pattern, Glob::Dialect::Docker), rescues});
  }
}

bool IgnoreFile::excludes(std::string_view path) const {
  // The last rule that matches the path, or a folder above it, decides.
  for (size_t i = rules_.size(); i-- > 0;) {
    if (rules_[i].pattern.matches_at_or_above(path)) return !rules_[i].rescues;
  }
  return false;
}

}  // namespace whittle::docker

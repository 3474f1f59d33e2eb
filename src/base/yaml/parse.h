#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/yaml/node.h"

namespace whittle::yaml {

enum class RepeatedKeys { Refuse, LastWins };

// The limits on YAML, which the files of one pipeline share.
class YamlSizeLimit {
 public:
  // Throws InputError.
  void take(const std::string& file, std::string_view bytes);

 private:
  size_t bytes_ = 0;
  size_t marks_ = 0;
};

// The documents of a file. Merge keys resolve as in Buildkite's agent: shallowly, a mapping's own
// keys first, then earlier sources. Throws InputError.
std::vector<Node> parse_all(const std::string& file, std::string_view bytes,
                            RepeatedKeys repeated = RepeatedKeys::Refuse);

// The only document of a file, or null if the file is empty.
Node parse(const std::string& file, std::string_view bytes,
           RepeatedKeys repeated = RepeatedKeys::Refuse);

}  // namespace whittle::yaml

#include "config/packs.h"

#include "base/yaml/parse.h"

namespace whittle::config {

yaml::Node packs() {
  static const yaml::Node all = [] {
    const std::vector<std::pair<std::string, std::string_view>> texts = {
#include "rule_packs.inc"
    };
    yaml::Node parsed = yaml::Node::map();
    for (const auto& [name, text] : texts) {
      parsed = parsed.with(name.substr(0, name.find('.')), yaml::parse("rules/" + name, text));
    }
    return parsed;
  }();
  return all;
}

}  // namespace whittle::config

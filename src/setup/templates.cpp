#include "setup/templates.h"

#include "base/text.h"

namespace whittle::setup {

const std::map<std::string, std::string_view>& templates() {
  static const auto all = [] {
    std::map<std::string, std::string_view> files{
#include "templates.inc"
    };
    // A published action must have this file at the root. A copy has it beside its scripts.
    static const std::string action =
        replace_all(files.extract("../action.yml").mapped(), "pipelines/github/action/", "");
    files["github/action/action.yml"] = action;
    return files;
  }();
  return all;
}

}  // namespace whittle::setup

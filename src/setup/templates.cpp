#include "setup/templates.h"

namespace whittle::setup {

const std::map<std::string, std::string_view>& templates() {
  static const std::map<std::string, std::string_view> all{
#include "templates.inc"
  };
  return all;
}

}  // namespace whittle::setup

#pragma once

#include <map>
#include <string>
#include <string_view>

namespace whittle::setup {

// The files of pipelines/, by their paths there.
const std::map<std::string, std::string_view>& templates();

}  // namespace whittle::setup

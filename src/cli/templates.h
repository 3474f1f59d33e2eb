#pragma once

#include <map>
#include <string>
#include <string_view>

namespace whittle::cli {

// The files of pipelines/, by their paths there.
const std::map<std::string, std::string_view>& templates();

}  // namespace whittle::cli

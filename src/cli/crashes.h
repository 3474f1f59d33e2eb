#pragma once

#include <string>
#include <string_view>

namespace whittle::cli {

constexpr std::string_view kCrash =
    "it crashed; if the clone is sound (git fsck), please report this";

// From now on a crash prints `output`, says so on stderr, and exits with status 1.
void report_crashes(std::string output);

}  // namespace whittle::cli

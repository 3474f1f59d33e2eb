// Debian has no static fmt. Its header-only form is compiled here once, not in every file.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

std::string (*whittle_keep_vformat)(fmt::string_view, fmt::format_args) = fmt::vformat;

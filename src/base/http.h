#pragma once

#include <optional>
#include <string>

namespace whittle {

// These throw Error, which never quotes the URL, since that may hold credentials.

// Empty if the server answers 404.
std::optional<std::string> download(const std::string& url, size_t limit);
// The same, but it stops at the first bytes. True if there are any.
bool has_content(const std::string& url, long seconds);

}  // namespace whittle

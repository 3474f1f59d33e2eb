#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/limits.h"

namespace whittle {

using Json = nlohmann::json;
// For output: keeps keys in the order they were written.
using OrderedJson = nlohmann::ordered_json;

// Takes plain JSON, or gzip that unpacks within `limit`. Throws Error.
Json parse_json(std::string_view bytes, size_t limit = limits::kJsonBytes);
Json read_json_file(const std::string& path);

// An empty object with room for its fields. Growing one copies each value that it holds.
OrderedJson object_for(size_t fields);

// Always valid UTF-8, and safe to print in a CI log. One line unless `indent` is given.
std::string dump_json(const OrderedJson& value, int indent = -1);

}  // namespace whittle

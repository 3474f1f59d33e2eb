#include "base/json.h"

#include "base/compress.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unicode.h"

namespace whittle {

Json parse_json(std::string_view bytes) {
  constexpr size_t kLimit = size_t{1} << 30U;
  try {
    return Json::parse(bytes.starts_with("\x1f\x8b") ? gunzip(bytes, kLimit) : decode_text(bytes));
  } catch (const Json::exception& error) {
    throw Error("not valid JSON: " + shorten(error.what(), 200));
  }
}

Json read_json_file(const std::string& path) {
  const std::string bytes = read_file(path);
  try {
    return parse_json(bytes);
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

std::string dump_json(const OrderedJson& value, int indent) {
  const std::string text = value.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
  return replace_all(text, "##[", "##\\u005b");
}

}  // namespace whittle

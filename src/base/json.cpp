#include "base/json.h"

#include "base/compress.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unicode.h"

namespace whittle {

namespace {

// The parser has no recursion, but copying and printing a value do.
void check_nesting(std::string_view text) {
  size_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == '[' || text[i] == '{') {
      if (++depth > limits::kNesting)
        throw Error(over_limit_message("its nesting", limits::kNesting));
    } else if ((text[i] == ']' || text[i] == '}') && depth > 0) {
      --depth;
    }
  }
}

}  // namespace

Json parse_json(std::string_view bytes, size_t limit) {
  const std::string text =
      bytes.starts_with("\x1f\x8b") ? gunzip(bytes, limit) : decode_text(bytes);
  check_nesting(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw Error("not valid JSON: " + shorten(error.what(), 200));
  }
}

Json read_json_file(const std::string& path) {
  const std::string bytes = read_file(path, limits::kJsonBytes);
  try {
    return parse_json(bytes);
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

OrderedJson object_for(size_t fields) {
  OrderedJson object = OrderedJson::object();
  object.get_ref<OrderedJson::object_t&>().reserve(fields);
  return object;
}

std::string dump_json(const OrderedJson& value, int indent) {
  std::string text = value.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
  return contains(text, "##[") ? replace_all(text, "##[", "##\\u005b") : std::move(text);
}

}  // namespace whittle

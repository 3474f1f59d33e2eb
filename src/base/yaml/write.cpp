#include "base/yaml/write.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "base/unicode.h"

namespace whittle::yaml {
namespace {

bool needs_escape(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0xA0) || c == 0x2028 || c == 0x2029 || c == 0xFEFF ||
         c == 0xFFFE || c == 0xFFFF;
}

bool can_stay_plain(const Node& node) {
  std::string_view rest = node.text();
  if (!node.plain() || rest.empty() || rest.ends_with(':') || contains(rest, ": ") ||
      rest.starts_with("---") || rest.starts_with("...")) {
    return false;
  }
  while (!rest.empty()) {
    if (needs_escape(take_char(rest))) return false;
  }
  return true;
}

void write_quoted(std::string_view text, std::string& out) {
  const std::string valid = valid_utf8(text);
  out += '"';
  for (std::string_view rest = valid; !rest.empty();) {
    const char* start = rest.data();
    const uint32_t c = take_char(rest);
    if (c == '\n') {
      out += "\\n";
    } else if (needs_escape(c)) {
      out += fmt::format("\\u{:04x}", c);
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out.append(start, rest.data());
    }
  }
  out += '"';
}

bool is_block(const Node& node) { return !node.items().empty() || !node.entries().empty(); }

void write_inline(const Node& node, std::string& out) {
  Budget::spend(200 + 30 * node.text().size());
  if (!node.is_scalar()) {
    out += node.is_list() ? "[]" : node.is_map() ? "{}" : "null";
  } else if (can_stay_plain(node)) {
    out += node.text();
  } else {
    write_quoted(node.text(), out);
  }
}

// The caller has written the first line's indentation.
void write_value(const Node& node, size_t indent, std::string& out) {
  if (!is_block(node)) {
    write_inline(node, out);
    out += '\n';
  }
  for (const Node& item : node.items()) {
    out.append(&item == node.items().data() ? 0 : indent, ' ').append("- ");
    write_value(item, indent + 2, out);
  }
  for (const Entry& entry : node.entries()) {
    out.append(&entry == node.entries().data() ? 0 : indent, ' ');
    write_inline(entry.key, out);
    if (is_block(entry.value)) {
      out.append(":\n").append(indent + 2, ' ');
    } else {
      out += ": ";
    }
    write_value(entry.value, indent + 2, out);
  }
}

// Quotes matter only where the plain spelling could be a number or a boolean.
bool is_typed(const Node& node) {
  const std::string& text = node.text();
  if (!node.plain() || text.empty()) return false;
  return is_digit(text[0]) || text[0] == '+' || text[0] == '-' || text[0] == '.' ||
         (text.size() <= 5 && (lower(text) == "true" || lower(text) == "false"));
}

uint64_t digest_of(const Node& node, bool ordered) {
  Budget::spend(200 + 30 * node.text().size());
  const char kind = static_cast<char>(static_cast<int>(node.kind()) + (is_typed(node) ? 8 : 0));
  uint64_t hash = stable_hash(node.text(), stable_hash({&kind, 1}));
  for (const Node& item : node.items()) hash = combine(hash, digest_of(item, false));
  for (const auto& [key, value] : node.entries()) {
    const uint64_t entry = combine(stable_hash(key.text()), digest_of(value, key.text() == "env"));
    hash = ordered ? combine(hash, entry) : hash + entry;
  }
  return hash;
}

}  // namespace

std::string write(const Node& node) {
  std::string out;
  write_value(node, 0, out);
  return out;
}

uint64_t digest(const Node& node) { return digest_of(node, false); }

}  // namespace whittle::yaml

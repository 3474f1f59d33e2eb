#include "evidence/kernel_name.h"

#include "base/text.h"
#include "recorder/format.h"

namespace whittle::evidence {
namespace {

size_t digits_at(std::string_view text, size_t from) {
  size_t end = from;
  while (end < text.size() && is_digit(text[end])) ++end;
  return end - from;
}

// The identifier that starts with its length at `at`, or "".
std::string_view counted_name(std::string_view text, size_t at) {
  const size_t digits = digits_at(text, at);
  if (digits == 0 || digits > 4 || text[at] == '0') return {};
  const auto length = static_cast<size_t>(parse_int(text.substr(at, digits)).value_or(0));
  return at + digits + length <= text.size() ? text.substr(at + digits, length)
                                             : std::string_view();
}

// Gives each identifier that starts with `marker` a fixed spelling.
void respell(std::string& symbol, std::string_view marker, std::string_view spelling) {
  for (size_t at = symbol.find(marker); at != std::string::npos; at = symbol.find(marker, at + 1)) {
    // The name before it may end in a digit, so the shortest length that holds the marker is taken.
    for (size_t digits = 2; digits <= 3 && digits <= at && is_digit(symbol[at - digits]);
         ++digits) {
      const size_t length = counted_name(symbol, at - digits).size();
      const bool hashed =
          symbol.compare(at + marker.size(), 1, "1") != 0 || marker != "_GLOBAL__N_";
      if (length < marker.size() + (hashed ? 9 : 1)) continue;
      symbol.replace(at - digits, digits + length, spelling);
      break;
    }
  }
}

}  // namespace

std::string normal_kernel_name(std::string_view symbol) {
  if (symbol.ends_with(".kd")) symbol.remove_suffix(3);
  for (const std::string_view suffix : {".intern.", ".static.", "__intern__", "__static__"}) {
    if (suffix.starts_with('.') || symbol.starts_with("_Z"))
      symbol = symbol.substr(0, symbol.find(suffix));
  }
  // __nv_static_<n>_<n bytes naming the file>_<symbol>
  constexpr std::string_view kStatic = "__nv_static_";
  if (symbol.starts_with(kStatic)) {
    const size_t digits = digits_at(symbol, kStatic.size());
    const auto length =
        static_cast<size_t>(parse_int(symbol.substr(kStatic.size(), digits)).value_or(0));
    if (length < symbol.size() && kStatic.size() + digits + length + 2 < symbol.size()) {
      symbol.remove_prefix(kStatic.size() + digits + length + 2);
    }
  }
  std::string name(symbol);
  respell(name, "_GLOBAL__N_", "12_GLOBAL__N_1");
  respell(name, "_INTERNAL_", "9_INTERNAL");
  return name;
}

const char* const kStartUp = WHITTLE_START_UP;

bool is_initialiser(std::string_view symbol) {
  return whittle_starts_up(std::string(symbol).c_str()) != 0;
}

std::string_view numbered_part(std::string_view symbol) {
  if (!contains(symbol, "C_A_T_") && !contains(symbol, "CATCH2_")) return "";  // as most do not
  const std::string text(symbol);
  const char* part = whittle_numbered_part(text.c_str());
  if (part == nullptr) return "";
  const auto inside = static_cast<size_t>(part - text.c_str());
  // The name may start with underscores. Its length has two digits.
  const size_t start = symbol.substr(0, inside).find_last_not_of('_') + 1;
  return start >= 2 ? counted_name(symbol, start - 2) : "";
}

std::vector<std::string_view> qualified_name(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {symbol};
  const bool nested = symbol.starts_with("_ZN");
  std::vector<std::string_view> parts;
  for (size_t at = nested ? 3 : 2; at < symbol.size();) {
    if (symbol[at] == 'L') ++at;
    const std::string_view name = counted_name(symbol, at);
    if (name.empty()) break;
    at += digits_at(symbol, at) + name.size();
    if (!name.starts_with("_GLOBAL__N") && !name.starts_with("_INTERNAL")) parts.push_back(name);
    if (!nested) break;
  }
  if (parts.empty()) parts.push_back(symbol);
  return parts;
}

std::vector<std::string_view> identifiers_in(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {symbol.substr(0, symbol.find_first_of(".@"))};
  std::vector<std::string_view> names;
  for (size_t at = 0; at < symbol.size(); ++at) {
    if (const std::string_view name = counted_name(symbol, at); !name.empty())
      names.push_back(name);
  }
  return names;
}

}  // namespace whittle::evidence

#include "lang/python/heads.h"

#include <algorithm>

#include "base/text.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using Kind = Token::Kind;
using How = Mention::How;

constexpr std::string_view kBuiltinTypes =
    "bool bytes complex dict float int list object set str tuple type";
constexpr std::string_view kTakesOne = "Iterable Iterator List Optional Sequence Set Type";

bool is_constant(const Token& token) {
  return token.is("None") || token.is("True") || token.is("False") || token.is("...");
}

// As in "pkg.mod:name" and "{0.name}".
void add_names_in(std::string_view text, std::vector<Mention>& out) {
  if (text.size() > 200) return;
  const bool path = text.find(' ') == std::string_view::npos;
  std::string_view previous;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t start = at;
    while (at < text.size() && is_word(text[at])) ++at;
    const std::string_view word = text.substr(start, at - start);
    if (at > start && (path || (start > 0 && text[start - 1] == '.'))) {
      out.push_back({.name = word,
                     .attribute = true,
                     .in_string = true,
                     .owner = previous,
                     .is_last = at == text.size() || text[at] != '.'});
    }
    previous = word;
  }
}

// For the last name of `a.b = c.d`, the attribute `b`; otherwise "".
std::string_view copied_to(Code code, size_t at) {
  if (!code[at + 1].is(Kind::Newline)) return "";
  while (at > 1 && code[at - 1].is(".")) at -= 2;
  return at > 2 && code[at - 1].is("=") && code[at - 3].is(".") ? code[at - 2].text : "";
}

// The stand-in for an attribute through which code can reach what it does not name; or "".
std::string_view special_attribute(Code code, size_t at, const Names& docstrings) {
  const Token& owner = code[at - 2];
  const std::string_view name = code[at].text;
  if (code[at + 1].is("=")) return "";
  if (name == "__doc__" || has(docstrings, name))
    return copied_to(code, at).empty() ? kReadsDocstrings : "";
  if (name == "__annotations__") return copied_to(code, at) == name ? "" : kReadsSignatures;
  if (code[at].text == "__globals__") {
    size_t end = at + 1;
    while (code[at + 1].is("[") && !code[end].is("]") && !code[end].is(Kind::End)) ++end;
    const bool read = code[end].is("]") ? !code[end + 1].is("=")
                                        : code[end].is(".") && !code[end + 1].is("update");
    return read ? kReflects : "";
  }
  if (code[at].text != "__dict__" || owner.is("self") || owner.is("cls")) return "";
  size_t call = at - 2;
  for (int depth = 0; call > 0 && (depth += closes(code[call])  ? 1
                                            : opens(code[call]) ? -1
                                                                : 0) > 0;)
    --call;
  // The recorder sees which module such a call gives.
  if (owner.is(")") && call > 0 && is_one_of(code[call - 1].text, "__import__ import_module"))
    return "";
  return owner.is(Kind::Name) ? kReadsDictOfName : kReflects;
}

size_t after_closing(Code code, size_t at) {
  for (int depth = 0; (depth += opens(code[at]) ? 1 : closes(code[at]) ? -1 : 0) > 0;) ++at;
  return at + 1;
}

bool is_small_whole(const Token& token) {
  return token.text.size() <= 3 && std::all_of(token.text.begin(), token.text.end(), is_digit);
}

// Only between two numbers, and only where no operands could make it fail.
bool is_safe_arithmetic(Code code, Range range, size_t at) {
  const Token& op = code[at];
  const Token& right = code[at + 1];
  if (!right.is(Kind::Number)) return false;
  if (at == range.first || (code[at - 1].is(Kind::Operator) && !closes(code[at - 1]))) {
    const bool first =
        at == range.first || opens(code[at - 1]) || code[at - 1].is(",") || code[at - 1].is(":");
    return op.is("-") && first;
  }
  if (!code[at - 1].is(Kind::Number)) return false;
  if (op.is("+") || op.is("-") || op.is("*")) return true;
  const bool alone = at == range.first + 1 && at + 2 == range.second;
  if (op.is("/")) return right.text.front() > '0' && !contains(lower(right.text), "e");
  return alone && (op.is("<<") || op.is("**")) && is_small_whole(code[at - 1]) &&
         is_small_whole(right);
}

}  // namespace

Names dotted_at(Code code, size_t at) {
  Names parts;
  for (const size_t end = after_dotted(code, at); at < end; at += 2) parts.push_back(code[at].text);
  return parts;
}

size_t after_dotted(Code code, size_t at) {
  for (++at; code[at].is(".");) at += 2;
  return at;
}

std::string_view plain_string(const Token& token) {
  if (!token.is(Kind::String) || is_alpha(token.text.front()) || contains(token.text, "\\"))
    return "";
  return token.text.substr(1, token.text.size() - 2);
}

Names docstring_attributes(Code code) {
  Names names;
  for (size_t i = 0; i < code.size(); ++i) {
    // A class with its own __doc__ keeps the copy to hand it on under that name.
    if (code[i].is("def") && code[i + 1].is("__doc__")) return {};
    if (code[i].is("__doc__") && !copied_to(code, i).empty()) names.push_back(copied_to(code, i));
  }
  return names;
}

void add_mentions(Code code, Range range, const Names& docstrings, std::vector<Mention>& out) {
  bool importing = false;
  std::string_view source;  // of the present import
  for (size_t i = range.first; i < range.second; ++i) {
    const Token& token = code[i];
    if (!token.is(Kind::Name)) {
      if (token.is(Kind::String)) add_names_in(plain_string(token), out);
      if (token.is("import"))
        source = i == 0                       ? "(top)"
                 : code[i - 1].is(Kind::Name) ? code[i - 1].text
                 : code[i - 1].is(".")        ? ""
                                              : "(top)";
      importing = token.is("import") || (importing && !token.is(Kind::Newline));
      continue;
    }
    const Token& next = code[i + 1];
    const bool dotted = i > 1 && code[i - 1].is(".");
    if (i > 0 && next.is("=") && (code[i - 1].is("(") || code[i - 1].is(","))) continue;
    if (dotted && (token.text.starts_with("__") || !docstrings.empty())) {
      if (const auto special = special_attribute(code, i, docstrings); !special.empty())
        out.insert(out.end(), {{special, true}, {code[i - 2].text, false}});
    }
    // The recorder sees what a call of getattr looks up, but not what another function does with
    // it.
    if (!dotted && (token.is("getattr") || token.is("hasattr")) && !next.is("("))
      out.insert(out.end(), {{kReflects, true}, {token.text, false}});
    if (dotted && code[i - 2].is("self") && (i < 3 || !code[i - 3].is("."))) continue;
    if (token.is("modules") && next.is("[") && code[after_closing(code, i + 1)].is("=")) continue;
    // The recorder sees what these two do with a module.
    const bool looked_into = i > 1 && (code[i - 2].is("getattr") || code[i - 2].is("hasattr"));
    const bool passed = (next.is(")") || next.is(",")) && !looked_into;
    out.push_back({token.text, dotted || importing,
                   next.is("(")   ? How::Called
                   : next.is("[") ? How::Indexed
                   : passed       ? How::Passed
                                  : How::Read});
    Mention& mention = out.back();
    mention.is_last = !next.is(".") && !looked_into;
    size_t first = i;
    while (first > 1 && code[first - 1].is(".") && code[first - 2].is(Kind::Name)) first -= 2;
    if (first < i) mention.owner = code[i - 2].text;
    if (first < i && (first == 0 || !code[first - 1].is("."))) mention.first = code[first].text;
    if (!importing) continue;
    // What a function imports may be a module, under any name.
    mention.in_import = true;
    if (!dotted) mention.owner = source;
    if (code[i - 1].is("as")) mention.owner = code[i - 2].text;
    mention.is_alias = code[i - 1].is("as");
  }
}

bool is_inert_value(Code code, Range range, std::vector<uint64_t>& terms) {
  std::vector<bool> hashed{false};  // for each open bracket: whether this item is a key
  std::vector<bool> braces{false};
  for (size_t i = range.first; i < range.second; ++i) {
    const Token& token = code[i];
    const bool follows_value = i > range.first && (!code[i - 1].is(Kind::Operator) ||
                                                   closes(code[i - 1]) || code[i - 1].is("..."));
    if (token.is(Kind::Name)) {
      const size_t end = after_dotted(code, i);
      if (end > i + 1) terms.push_back(hash_of(code, {i, end}, 0));
      i = end - 1;
    } else if (opens(token)) {
      if (follows_value || (hashed.back() && !token.is("("))) return false;
      hashed.push_back(token.is("{") || hashed.back());
      braces.push_back(token.is("{"));
    } else if (closes(token)) {
      hashed.pop_back();
      braces.pop_back();
    } else if (token.is(",") || token.is(":")) {
      if (braces.back()) hashed.back() = token.is(",");
    } else if (!token.is(Kind::Number) && !token.is(Kind::String) && !is_constant(token) &&
               !is_safe_arithmetic(code, range, i)) {
      return false;
    }
  }
  return true;
}

bool is_inert_annotation(Code code, Range range, std::vector<uint64_t>& terms) {
  // Each open subscript, with its number of arguments so far. typing checks that number.
  std::vector<std::pair<uint64_t, uint64_t>> open;
  for (size_t i = range.first; i < range.second; ++i) {
    const Token& token = code[i];
    if (token.is(Kind::Name)) {
      const size_t end = after_dotted(code, i);
      const uint64_t hash = hash_of(code, {i, end}, 0);
      if (end > i + 1) terms.push_back(hash);
      const std::string_view last = code[end - 1].text;
      const bool united = code[i - 1].is("|") || code[end].is("|");
      if (united && !code[end].is("[") && !(end == i + 1 && is_one_of(last, kBuiltinTypes)))
        terms.push_back(united_term(end == i + 1 ? last : std::to_string(hash)));
      const bool lenient =
          is_one_of(last, "list dict tuple set frozenset type Union Tuple Literal");
      if (code[end].is("["))
        open.emplace_back(lenient ? 0 : is_one_of(last, kTakesOne) ? 1 : hash, 1);
      i = code[end].is("[") ? end : end - 1;
    } else if (token.is("[") && !open.empty() && !closes(code[i - 1])) {
      open.emplace_back(0, 1);
    } else if (token.is("]")) {
      if (open.back().first != 0 && open.back() != std::pair<uint64_t, uint64_t>(1, 1))
        terms.push_back(combine(open.back().first, open.back().second));
      open.pop_back();
    } else if (token.is(",") && !open.empty()) {
      open.back().second += code[i + 1].is("]") ? 0 : 1;
    } else if (token.is("|")) {
      const auto is_type = [](const Token& t) { return t.is(Kind::Name) || t.is("]"); };
      const bool left = is_type(code[i - 1]);
      if (!(left || code[i - 1].is("None")) ||
          !(is_type(code[i + 1]) || (left && code[i + 1].is("None"))))
        return false;
    } else if (!token.is(Kind::String) && !is_constant(token)) {
      return false;
    }
  }
  return true;
}

bool is_inert_decorator(Code code, Range range, std::vector<uint64_t>& terms) {
  if (!code[range.first].is(Kind::Name) || after_dotted(code, range.first) != range.second)
    return false;
  const std::string_view name = code[range.second - 1].text;
  if (range.second == range.first + 1 && is_one_of(name, "staticmethod classmethod property"))
    return true;
  terms.push_back(hash_of(code, range, 0));
  if (name == "jit") return code[range.first].is("triton");
  const bool standard = range.second == range.first + 1 ||
                        is_one_of(code[range.first].text, "abc contextlib functools typing");
  return standard && is_one_of(name,
                               "abstractmethod asynccontextmanager cache cached_property "
                               "contextmanager final lru_cache overload override");
}

}  // namespace whittle::lang::python

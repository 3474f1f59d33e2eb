#include "ci/github/expression.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "base/error.h"

namespace whittle::ci::github {
namespace {

// `a && false` has no known value, and is false all the same.
struct Value {
  Json json = unknown();
  std::optional<bool> truth{};
};

Value value_of(Json json) {
  if (json.is_binary()) return {};
  const bool falsy = json.is_null() || json == false || json == 0 ||
                     (json.is_string() && json.get_ref<const std::string&>().empty());
  return {std::move(json), !falsy};
}

// As JavaScript reads a text, which strtod would not: it takes "inf" and "-0x1p3", and not "0o7".
double number_in(const std::string& text) {
  const auto made_of = [&](size_t from, const char* allowed) {
    return text.size() > from && text.find_first_not_of(allowed, from) == std::string::npos;
  };
  if (text.starts_with("0o") && made_of(2, "01234567"))
    return static_cast<double>(std::strtoull(text.c_str() + 2, nullptr, 8));
  const bool hexadecimal = text.starts_with("0x") && made_of(2, "0123456789abcdefABCDEF");
  if (!text.empty() && !hexadecimal && !made_of(0, "0123456789+-.eE") &&
      !is_one_of(text, "Infinity -Infinity"))
    return NAN;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return *end == '\0' ? number : NAN;
}

double as_number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_null() || value.is_boolean()) return value == true ? 1 : 0;
  return value.is_string() ? number_in(std::string(trim(as_text(value)))) : NAN;
}

// A plain YAML scalar, or a literal of an expression.
Json typed(const std::string& text) {
  if (is_one_of(text, "true True TRUE false False FALSE")) return lower(text) == "true";
  const double number = text.empty() ? NAN : number_in(text);
  return std::isfinite(number) ? Json(number) : Json(text);
}

// For a value that is kept. Few can be, so that copies of a large one cannot fill the memory.
void pay_for(const Json& value) {
  constexpr size_t kWorkOfByte = 50;
  constexpr size_t kBytesOfValue = 32;
  const size_t text = value.is_string() ? value.get_ref<const std::string&>().size() : 0;
  Budget::spend(kWorkOfByte * (kBytesOfValue + text));
  if (!value.is_structured()) return;
  for (const auto& [key, inner] : value.items()) {
    Budget::spend(kWorkOfByte * key.size());
    pay_for(inner);
  }
}

// GitHub ignores the case of every letter, and whittle only that of ASCII's.
bool has_other_letters(const Json& value) {
  return value.is_string() &&
         any(value.get_ref<const std::string&>(), [](unsigned char c) { return c >= 0x80; });
}

// `found` is what a comparison of the two gave by whittle's rules.
Json matched(bool found, const Json& a, const Json& b) {
  // An array or object equals only itself, and a copy does not tell which it is.
  const bool unsure = (a.is_structured() && a == b) || has_other_letters(a) || has_other_letters(b);
  return found || !unsure ? Json(found) : unknown();
}

Json equal(const Json& a, const Json& b) { return matched(loosely_equal(a, b), a, b); }

Json member(const Json& whole, const Json& key) {
  if (whole.is_binary() || key.is_binary() || key == kOthers) return unknown();
  if (whole.is_array()) {
    const double index = as_number(key);
    return index >= 0 && index < static_cast<double>(whole.size())
               ? whole[static_cast<size_t>(index)]
               : Json();
  }
  if (!whole.is_object() || key.is_structured()) return nullptr;
  Budget::spend(100 * whole.size());
  for (const auto& [name, value] : whole.items()) {
    if (lower(name) == lower(as_text(key))) return value;
  }
  return has_other_letters(key) || whole.value(kOthers, Json()).is_binary() ? unknown() : Json();
}

// In one pass, since braces in an argument are only text.
Json formatted(const std::vector<Json>& arguments) {
  const std::string pattern = as_text(arguments[0]);
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c != '{' && c != '}') {
      text += c;
    } else if (pattern[at + 1] == c) {
      text += pattern[++at];
    } else {
      const size_t close = pattern.find_first_not_of("0123456789", at + 1);
      if (c == '}' || close == std::string::npos || pattern[close] != '}') return unknown();
      const auto index = parse_int(pattern.substr(at + 1, close - at - 1));
      if (!index || static_cast<size_t>(*index) >= arguments.size() - 1) return unknown();
      text += as_text(arguments[*index + 1]);
      at = close;
    }
    if (text.size() > limits::kExpressionBytes) throw Error("its text is too long");
  }
  return text;
}

Json has_item(const Json& array, const Json& wanted) {
  Json found = false;
  for (const Json& item : array) {
    Json same = equal(item, wanted);
    if (same == true) return same;
    if (!is_known(same)) found = std::move(same);
  }
  return found;
}

Json called(const std::string& function, const std::vector<Json>& arguments) {
  if (is_one_of(function, "success always failure cancelled"))
    return is_one_of(function, "success always");
  if (arguments.empty() || !std::all_of(arguments.begin(), arguments.end(), is_known))
    return unknown();
  const Json& first = arguments.front();
  const Json& last = arguments.back();
  if (function == "format") return formatted(arguments);
  if (function == "fromjson") {
    if (as_text(first).size() > limits::kExpressionBytes) throw Error("its text is too long");
    return parse_json(as_text(first));
  }
  if (!is_one_of(function, "contains startswith endswith")) return unknown();
  if (function == "contains" && first.is_array()) return has_item(first, last);
  if (first.is_structured() || last.is_structured()) return false;
  const std::string whole = lower(as_text(first));
  const std::string part = lower(as_text(last));
  if (function == "contains") return matched(contains(whole, part), first, last);
  return matched(function == "startswith" ? whole.starts_with(part) : whole.ends_with(part), first,
                 last);
}

// Evaluates as it parses. Throws Error.
class Evaluator {
 public:
  Evaluator(std::string_view text, const Json& context) : rest_(text), context_(context) {}

  References references;

  Value whole() {
    Value value = logical(true);
    if (!trim(rest_).empty()) throw Error("text follows the expression");
    return value;
  }

 private:
  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) throw Error("a bracket is never closed");
  }

  // `decisive` is the truth that ends the chain: true for `||`, and false for `&&`.
  Value logical(bool decisive) {
    const auto operand = [&] { return decisive ? logical(false) : comparison(); };
    Value left = operand();
    while (take(decisive ? "||" : "&&")) {
      Value right = operand();
      if (left.truth == !decisive) {
        left = std::move(right);
      } else if (!left.truth) {
        left = {unknown(), right.truth == decisive ? right.truth : std::nullopt};
      }
    }
    return left;
  }

  Value comparison() {
    Value left = unary();
    for (;;) {
      const bool same = take("==");
      const bool equality = same || take("!=");
      if (!equality && !take("<=") && !take(">=") && !take("<") && !take(">")) return left;
      const Value right = unary();
      left = equality && is_known(left.json) && is_known(right.json)
                 ? value_of(equal(left.json, right.json))
                 : Value{};
      if (left.truth && !same) left = value_of(!*left.truth);
    }
  }

  Value unary() {
    Budget::spend(2000);
    if (++depth_ > limits::kNesting) throw Error("it nests too deeply");
    Value value;
    if (take("!")) {
      if (const auto truth = unary().truth) value = value_of(!*truth);
    } else {
      value = with_members();
    }
    --depth_;
    return value;
  }

  Value with_members() {
    std::string path;
    Value value = primary(path);
    for (;;) {
      Json key;
      if (take(".")) {
        key = take(kOthers) ? kOthers : word();
      } else if (take("[")) {
        key = logical(true).json;
        expect("]");
      } else {
        break;
      }
      if (!path.empty()) path += "." + lower(as_text(key));
      value = value_of(member(value.json, key));
    }
    if (!path.empty() && !is_known(value.json)) references.contexts.push_back(path);
    return value;
  }

  // Sets `path` if the value is a context.
  Value primary(std::string& path) {
    if (take("(")) {
      Value value = logical(true);
      expect(")");
      return value;
    }
    if (take("'")) return value_of(quoted());
    const std::string name = lower(word());
    if (take("(")) return call(name);
    if (name == "null") return value_of(nullptr);
    if (Json literal = typed(name); !literal.is_string()) return value_of(std::move(literal));
    path = name;
    return value_of(member(context_, name));
  }

  Value call(const std::string& function) {
    std::vector<Json> arguments;
    while (!take(")")) {
      if (!arguments.empty()) expect(",");
      pay_for(arguments.emplace_back(logical(true).json));
      if (function == "hashfiles")
        references.files.push_back(arguments.back().is_string() ? as_text(arguments.back()) : "**");
    }
    try {
      return value_of(called(function, arguments));
    } catch (const UntrustedDiff&) {
      throw;
    } catch (const Error&) {
      // GitHub never gets here in `text != '' && fromJSON(text)`.
      references.contexts.emplace_back("a malformed expression");
      return {};
    }
  }

  std::string word() {
    const bool number = !rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '-');
    size_t size = 0;
    while (size < rest_.size() &&
           (is_word(rest_[size]) || rest_[size] == '-' || (number && rest_[size] == '.')))
      ++size;
    if (size == 0) throw Error("a name is missing");
    return std::string(std::exchange(rest_, rest_.substr(size)).substr(0, size));
  }

  std::string quoted() {
    for (std::string text;; text += '\'') {
      const size_t end = rest_.find('\'');
      if (end == std::string_view::npos) throw Error("a quote is never closed");
      text += std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
      if (!rest_.starts_with('\'')) return text;
      rest_.remove_prefix(1);
    }
  }

  std::string_view rest_;
  const Json& context_;
  size_t depth_ = 0;
};

Value result_of(std::string_view expression, const Json& context, References& references) {
  Evaluator evaluator(expression, context);
  Value value;
  try {
    value = evaluator.whole();
  } catch (const UntrustedDiff&) {
    throw;
  } catch (const Error&) {
    evaluator.references.contexts.emplace_back("a malformed expression");
  }
  pay_for(value.json);
  if (is_known(value.json)) return value;
  for (std::string& name : evaluator.references.contexts)
    references.contexts.push_back(std::move(name));
  for (std::string& file : evaluator.references.files) references.files.push_back(std::move(file));
  return value;
}

// Text and expressions by turns, starting and ending with text.
std::vector<std::string_view> pieces_of(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (size_t open = 0; (open = text.find("${{")) != std::string_view::npos;) {
    size_t close = open;
    for (bool quoted = false; close < text.size() && (quoted || text.compare(close, 2, "}}") != 0);)
      quoted = quoted != (text[close++] == '\'');
    pieces.insert(pieces.end(), {text.substr(0, open), text.substr(open + 3, close - open - 3)});
    text.remove_prefix(std::min(close + 2, text.size()));
  }
  pieces.push_back(text);
  return pieces;
}

constexpr std::string_view kUnknownText = "${UNKNOWN}";

}  // namespace

Json unknown() { return Json::binary({}); }

bool is_known(const Json& value) {
  return value.is_structured() ? std::all_of(value.begin(), value.end(), is_known)
                               : !value.is_binary();
}

std::string as_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number()) return fmt::format("{:.15g}", value.get<double>());
  if (value.is_boolean()) return value == true ? "true" : "false";
  if (value.is_structured()) return value.is_array() ? "Array" : "Object";
  return value.is_null() ? "" : std::string(kUnknownText);
}

bool loosely_equal(const Json& a, const Json& b) {
  return a.is_string() && b.is_string() ? lower(as_text(a)) == lower(as_text(b))
                                        : as_number(a) == as_number(b);
}

std::string interpolate(std::string_view text, const Json& context, References& references) {
  const auto pieces = pieces_of(text);
  std::string out;
  for (size_t i = 0; i < pieces.size(); ++i) {
    out += i % 2 == 0 ? std::string(pieces[i])
                      : as_text(result_of(pieces[i], context, references).json);
    Budget::spend(out.size());
  }
  return out;
}

Json evaluate(const yaml::Node& node, const Json& context, References& references) {
  Budget::spend(1000 + 10 * node.text().size());
  if (!node.is_scalar()) {
    Json value = node.is_list() ? Json::array() : node.is_map() ? Json::object() : Json();
    for (const yaml::Node& item : node.items())
      value.push_back(evaluate(item, context, references));
    for (const auto& [key, inner] : node.entries())
      value[key.text()] = evaluate(inner, context, references);
    return value;
  }
  const auto pieces = pieces_of(node.text());
  if (pieces.size() == 1) return node.plain() ? typed(node.text()) : Json(node.text());
  if (pieces.size() == 3 && pieces[0].empty() && pieces[2].empty())
    return result_of(pieces[1], context, references).json;
  const std::string text = interpolate(node.text(), context, references);
  return contains(text, kUnknownText) ? unknown() : Json(text);
}

std::optional<std::string> bare_condition(std::string_view text) {
  const auto pieces = pieces_of(text);
  if (pieces.size() == 1) return std::string(trim(text));
  if (pieces.size() > 3 || !pieces[0].empty() || !pieces[2].empty()) return std::nullopt;
  return std::string(trim(pieces[1]));
}

std::optional<bool> holds(const yaml::Node& condition, const Json& context,
                          References& references) {
  const auto expression = bare_condition(condition.text());
  if (!expression || expression->empty()) return true;
  return result_of(*expression, context, references).truth;
}

std::optional<std::string> without_success(std::string_view condition) {
  constexpr std::string_view kCall = "success()";
  std::string passing;
  std::string failing;
  std::string code;  // what is outside quotes, less the calls
  const std::string lowered = lower(condition);
  bool quoted = false;
  for (size_t i = 0; i < condition.size(); ++i) {
    quoted = quoted != (condition[i] == '\'');
    if (!quoted && lowered.compare(i, kCall.size(), kCall) == 0) {
      passing += "true";
      failing += "false";
      i += kCall.size() - 1;
      continue;
    }
    passing += condition[i];
    failing += condition[i];
    if (!quoted && !is_space(condition[i])) code += lowered[i];
  }
  if (any(Strings{"success(", "always(", "failure(", "cancelled("},
          [&](const std::string& call) { return contains(code, call); }))
    return std::nullopt;
  References ignored;
  if (passing != failing &&
      holds(yaml::Node::string(failing), {{kOthers, unknown()}}, ignored) != false)
    return std::nullopt;
  return passing;
}

}  // namespace whittle::ci::github

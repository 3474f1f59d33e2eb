// Precedence does not matter to whether an expression is valid, so operators share three levels.
#include "lang/python/expressions.h"

#include "base/budget.h"
#include "base/text.h"

namespace whittle::lang::python {
namespace {

using Kind = Token::Kind;

constexpr int kDeepest = 150;
constexpr size_t kLongestChain = 500;  // Python's compiler recurses once for each link

bool is_arithmetic(const Token& token) {
  switch (token.tag) {
    // clang-format off
    case tag("+"): case tag("-"): case tag("*"): case tag("/"): case tag("//"): case tag("%"):
    case tag("@"): case tag("**"): case tag("<<"): case tag(">>"): case tag("&"): case tag("|"):
    case tag("^"):
      // clang-format on
      return true;
    default:
      return false;
  }
}

}  // namespace

uint64_t hash_of(std::span<const Token> code, Range range, uint64_t hash) {
  for (const Token& token : code.subspan(range.first, range.second - range.first)) {
    Budget::spend(10 + token.text.size() / 4);
    const uint64_t own = token.tag != 0 ? token.tag
                                        : std::hash<std::string_view>()(token.text) +
                                              static_cast<uint8_t>(token.kind);
    hash = combine(hash, own);
  }
  return hash;
}

void Expressions::refuse() const { fail(peek().line, "it is not valid Python 3.12"); }

void Expressions::doubt(Range range, uint64_t seed) {
  doubts_.push_back(hash_of(code, range, seed));
}

bool Expressions::starts_expression() const {
  const Token& t = peek();
  return t.is(Kind::Name) || t.is(Kind::Number) || t.is(Kind::String) || t.is("(") || t.is("[") ||
         t.is("{") || t.is("-") || t.is("+") || t.is("~") || t.is("*") || t.is("...") ||
         t.is("not") || t.is("None") || t.is("True") || t.is("False") || t.is("lambda") ||
         t.is("await");
}

std::string_view Expressions::name() {
  require(peek().is(Kind::Name) && peek().text != "__debug__");
  return code[at++].text;
}

Expressions::Shape Expressions::expression() {
  require(++depth_ < kDeepest);
  Shape shape = Shape::Other;
  if (take("lambda")) {
    parameters(":");
    const Scope outer = std::exchange(scope, {.function = true});
    expression();
    scope = outer;
  } else {
    shape = disjunction();
    if (take("if")) {
      disjunction();
      expect("else");
      expression();
      shape = Shape::Other;
    }
  }
  --depth_;
  return shape;
}

Expressions::Shape Expressions::named_expression() {
  if (!peek(1).is(":=")) return expression();
  name();
  ++at;
  expression();
  return Shape::Other;
}

Expressions::Shape Expressions::starred_or(Rule rule) {
  if (!take("*")) return (this->*rule)();
  return arithmetic() <= Shape::Targets ? Shape::StarredTarget : Shape::Starred;
}

Expressions::Shape Expressions::sequence(Shape first, Rule rule) {
  bool assignable = first <= Shape::StarredTarget;
  bool starred = first == Shape::StarredTarget;
  while (take(",") && starts_expression()) {
    const Shape next = starred_or(rule);
    assignable = assignable && (next <= Shape::Targets ||
                                (next == Shape::StarredTarget && !std::exchange(starred, true)));
  }
  return assignable ? Shape::Targets : Shape::Literal;
}

Expressions::Shape Expressions::star_expressions() {
  const Shape first = starred_or(&Expressions::expression);
  if (peek().is(",")) return sequence(first, &Expressions::expression);
  require(first != Shape::Starred && first != Shape::StarredTarget);
  return first;
}

Expressions::Shape Expressions::yield_or_star_expressions() {
  if (!take("yield")) return star_expressions();
  require(scope.function);
  ++scope.yields;
  if (take("from")) {
    require(!scope.async);
    expression();
  } else if (starts_expression()) {
    star_expressions();
  }
  return Shape::Other;
}

Range Expressions::annotation() {
  const size_t begin = at;
  const Scope outer = std::exchange(scope, {});
  expression();
  scope = outer;
  for (size_t i = begin; i < at; ++i) require(!code[i].is(":="));
  return {begin, at};
}

void Expressions::target() { require(primary() <= Shape::Targets); }

void Expressions::targets() {
  const Shape first = starred_or(&Expressions::primary);
  require((peek().is(",") ? sequence(first, &Expressions::primary) : first) <= Shape::Targets);
}

Expressions::Shape Expressions::disjunction() {
  const size_t begin = at;
  while (take("not")) require(at - begin < kLongestChain);
  Shape shape = at == begin ? comparison() : (comparison(), Shape::Other);
  for (; take("and") || take("or"); shape = Shape::Other) {
    for (size_t count = 0; take("not");) require(++count < kLongestChain);
    comparison();
  }
  return shape;
}

Expressions::Shape Expressions::comparison() {
  const size_t begin = at;
  Shape shape = arithmetic();
  for (Shape left = shape;; shape = Shape::Other) {
    const bool identity = take("is");
    if (identity) {
      take("not");
    } else if (take("not")) {
      expect("in");
    } else if (!take("==") && !take("!=") && !take("<") && !take(">") && !take("<=") &&
               !take(">=") && !take("in")) {
      return shape;
    }
    const Shape right = arithmetic();
    if (identity && (left == Shape::Literal || right == Shape::Literal)) doubt({begin, at});
    left = right;
  }
}

Expressions::Shape Expressions::arithmetic() {
  for (size_t links = 0;; ++links, ++at) {
    while (take("-") || take("+") || take("~")) ++links;
    const bool awaited = take("await");
    require((!awaited || scope.async) && links < kLongestChain);
    const Shape shape = primary();
    if (is_arithmetic(peek())) continue;
    return shape == Shape::Literal || (links == 0 && !awaited) ? shape : Shape::Other;
  }
}

Expressions::Shape Expressions::primary() {
  const size_t begin = at;
  Shape shape = atom();
  for (size_t links = 0;; require(++links < kLongestChain)) {
    const size_t link = at;
    const bool constant = links == 0 && (shape == Shape::Literal || shape == Shape::Targets ||
                                         code[begin].is(Kind::Keyword));
    if (take(".")) {
      name();
      shape = Shape::Member;
      continue;
    }
    if (take("(")) {
      arguments();
      shape = Shape::Other;
    } else if (take("[")) {
      slices();
      shape = Shape::Member;
    } else {
      return shape;
    }
    // Python warns that a comma may be missing.
    const bool plausible = code[link].is("[") && !code[begin].is(Kind::Number) &&
                           !code[begin].is(Kind::Keyword) && !code[link + 1].is(Kind::String) &&
                           !code[link + 2].is(",");
    if (constant && !plausible) doubt({begin, at});
  }
}

Expressions::Shape Expressions::atom() {
  if (peek().is(Kind::Name)) return code[at++].text == "__debug__" ? Shape::Other : Shape::Name;
  if (peek().is(Kind::String)) return strings();
  if (take(Kind::Number)) return Shape::Literal;
  if (take("(")) return bracketed(")");
  if (take("[")) return bracketed("]");
  if (take("{")) return braced();
  require(take("None") || take("True") || take("False") || take("..."));
  return Shape::Other;
}

Expressions::Shape Expressions::strings() {
  for (const bool bytes = peek().bytes; peek().is(Kind::String);) {
    require(code[at++].bytes == bytes);
    while (take(Kind::Field)) {
      yield_or_star_expressions();
      require(take(Kind::FieldEnd));
    }
  }
  return Shape::Literal;
}

Expressions::Shape Expressions::bracketed(Tag closer) {
  const bool round = closer.value == tag(")");
  const size_t begin = at;
  if (take(closer)) return Shape::Literal;
  Shape shape = round && peek().is("yield") ? yield_or_star_expressions()
                                            : starred_or(&Expressions::named_expression);
  const bool starred = shape == Shape::Starred || shape == Shape::StarredTarget;
  if (!starred && comprehension(begin)) {
    shape = Shape::Literal;
  } else if (!round || peek().is(",")) {
    require(!code[begin].is("yield"));
    shape = sequence(shape, &Expressions::named_expression);
  } else {
    require(!starred);
  }
  expect(closer);
  return shape;
}

Expressions::Shape Expressions::braced() {
  const size_t begin = at;
  bool dictionary = false;
  while (!peek().is("}")) {
    const size_t item = at;
    bool pair = take("**");
    const bool unpacked = pair || peek().is("*");
    pair ? arithmetic() : starred_or(&Expressions::named_expression);
    if (!unpacked && !code[item + 1].is(":=") && take(":")) {
      expression();
      pair = true;
    }
    if (item == begin) dictionary = pair;
    require(pair == dictionary);
    if ((item == begin && !unpacked && comprehension(begin)) || !take(",")) break;
  }
  expect("}");
  return Shape::Literal;
}

bool Expressions::comprehension(size_t begin) {
  if (!peek().is("for") && !peek().is("async")) return false;
  while (peek().is("for") || peek().is("async")) {
    require(!take("async") || scope.async);
    expect("for");
    targets();
    expect("in");
    do {
      disjunction();
    } while (take("if"));
  }
  for (size_t i = begin; i < at; ++i) {
    require(!code[i].is("yield"));
    if (code[i].is(":=")) doubt({begin, at});
  }
  return true;
}

void Expressions::slices() {
  do {
    if (take("*")) {
      expression();
      continue;
    }
    const bool walrus = peek(1).is(":=");
    if (!peek().is(":")) named_expression();
    for (int colons = 0; !walrus && colons < 2 && take(":"); ++colons) {
      if (starts_expression()) expression();
    }
  } while (take(",") && !peek().is("]"));
  expect("]");
}

void Expressions::arguments() {
  const size_t begin = at;
  std::vector<std::string_view> keywords;
  bool unpacked = false;
  while (!peek().is(")")) {
    const bool first = at == begin;
    if (peek(1).is("=")) {
      require(!has(keywords, peek().text) && keywords.size() < kLongestChain);
      keywords.push_back(name());
      ++at;
      expression();
    } else if (peek().is("**") || peek().is("*")) {
      require(!unpacked || peek().is("**"));
      unpacked = code[at++].is("**");
      expression();
    } else {
      require(keywords.empty() && !unpacked);
      named_expression();
      if (first && comprehension(begin)) break;
    }
    if (!take(",")) break;
  }
  expect(")");
}

Parameters Expressions::parameters(Tag closer) {
  Parameters out;
  bool slash = false;
  bool star = false;
  while (!peek().is(closer)) {
    if (take("/")) {
      require(!out.names.empty() && !star && !std::exchange(slash, true));
    } else if (peek().is("*") && peek(1).is(",")) {
      require(!std::exchange(star, true) && peek(2).is(Kind::Name));
      ++at;
    } else {
      const bool rest = take("*");
      const bool last = !rest && take("**");
      require((!rest || !std::exchange(star, true)) && !has(out.names, peek().text) &&
              out.names.size() < kLongestChain);
      out.names.push_back(name());
      if (closer.value == tag(")") && take(":")) {
        if (rest && take("*")) doubt({at, at + 1});
        out.annotations.push_back(annotation());
      }
      if (!rest && !last && take("=")) {
        const size_t begin = at;
        expression();
        out.defaults.emplace_back(begin, at);
      } else {
        require(star || last || out.defaults.empty());
      }
      require(!last || peek(peek().is(",") ? 1 : 0).is(closer));
    }
    if (!take(",")) break;
  }
  expect(closer);
  return out;
}

}  // namespace whittle::lang::python

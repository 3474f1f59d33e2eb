// Checks Python's expressions, without building a tree.
#pragma once

#include <span>
#include <utility>

#include "lang/python/tokens.h"

namespace whittle::lang::python {

using Range = std::pair<size_t, size_t>;  // of tokens

struct Parameters {
  std::vector<std::string_view> names;
  std::vector<Range> defaults;
  std::vector<Range> annotations;
};

// Each method consumes the rule of the grammar that it is named after, or throws Error.
class Expressions {
 protected:
  // What matters of an expression to the rule around it. The first three can be assigned to.
  enum class Shape : uint8_t { Name, Member, Targets, StarredTarget, Starred, Literal, Other };

  struct Scope {
    bool function = false;
    bool async = false;
    size_t yields = 0;
  };

  explicit Expressions(Tokens& tokens) : code(tokens.code), doubts_(tokens.doubts) {}

  const Token& peek(size_t ahead = 0) const { return code[at + ahead]; }
  template <class What>
  bool take_if(What what) {
    const bool found = peek().is(what);
    at += found ? 1 : 0;
    return found;
  }
  bool take(Tag text) { return take_if(text); }
  bool take(Token::Kind kind) { return take_if(kind); }
  void expect(Tag text) { require(take(text)); }
  void require(bool condition) const {
    if (!condition) refuse();
  }
  [[noreturn]] void refuse() const;
  void doubt(Range range, uint64_t seed = 0);
  bool starts_expression() const;

  std::string_view name();
  Shape expression();
  Shape named_expression();
  Shape star_expressions();
  Shape yield_or_star_expressions();
  Range annotation();
  void targets();
  void target();
  // These two stop after the closing token.
  Parameters parameters(Tag closer);
  void arguments();

  std::span<const Token> code;
  size_t at = 0;
  Scope scope;

 private:
  using Rule = Shape (Expressions::*)();

  Shape starred_or(Rule rule);
  Shape sequence(Shape first, Rule rule);
  Shape disjunction();
  Shape comparison();
  Shape arithmetic();
  Shape primary();
  Shape atom();
  Shape strings();
  Shape bracketed(Tag closer);
  Shape braced();
  bool comprehension(size_t begin);
  void slices();

  std::vector<uint64_t>& doubts_;
  int depth_ = 0;
};

uint64_t hash_of(std::span<const Token> code, Range range, uint64_t hash);

}  // namespace whittle::lang::python

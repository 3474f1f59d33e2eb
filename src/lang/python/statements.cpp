#include "lang/python/statements.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/text.h"

namespace whittle::lang::python {
namespace {

using Kind = Token::Kind;
using Words = std::vector<std::string_view>;

constexpr int kDeepestBlocks = 18;  // Python allows 20
constexpr int kLongestElif = 500;

class Statements : Expressions {
 public:
  explicit Statements(Tokens& tokens) : Expressions(tokens) {}

  std::vector<Statement> run() {
    while (!peek().is(Kind::End)) statement();

    return std::move(out_);
  }

 private:
  // Of the innermost function or class.
  struct Frame {
    size_t begin = 0;
    bool in_function = false;  // at any depth
    bool in_loop = false;
    bool in_except_star = false;
    bool returns_value = false;
    int blocks = 0;
    Words bound{};
    Words declared{};   // global or nonlocal
    Words nonlocals{};  // that an outer function has yet to bind
  };

  bool at_end() const { return peek().is(Kind::Newline) || peek().is(";"); }

  void statement() {
    const Token& first = peek();
    const Token& word = peek(first.is("async") ? 1 : 0);
    if (first.is("@") || word.is("def") || first.is("class")) return definition();
    if (word.is("for") || word.is("with") || first.is("if") || first.is("while") ||
        first.is("try")) {
      return compound();
    }
    if (first.is("match") && line_ends_in_colon()) return match();
    simple_statements();
  }

  bool line_ends_in_colon() const {
    size_t end = at;
    while (!code[end].is(Kind::Newline)) ++end;
    return code[end - 1].is(":");
  }

  void simple_statements() {
    do {
      Statement s{.head = {at, at}};
      simple_statement(s);
      s.end = s.head.second = at;
      if (!frame_.in_function) out_.push_back(std::move(s));
    } while (take(";") && !peek().is(Kind::Newline));
    require(take(Kind::Newline));
  }

  void simple_statement(Statement& s) {
    if (take("return")) {
      require(scope.function && !frame_.in_except_star);
      frame_.returns_value = frame_.returns_value || !at_end();
      if (!at_end()) star_expressions();
    } else if (take("break") || take("continue")) {
      require(frame_.in_loop && !frame_.in_except_star);
    } else if (take("raise")) {
      if (!at_end() && (expression(), take("from"))) expression();
    } else if (take("assert")) {
      const Shape test = expression();
      if (test == Shape::Literal || test == Shape::Targets) doubt({s.head.first, at});
      if (take(",")) expression();
    } else if (take("del")) {
      targets();
      for (size_t i = s.head.first; i < at; ++i) {
        if (code[i].is("*")) doubt({s.head.first, at});
      }
    } else if (peek().is("global") || peek().is("nonlocal")) {
      declaration();
    } else if (peek().is("import") || peek().is("from")) {
      s.kind = Statement::Kind::Import;
      take("import") ? import_modules() : import_names();
    } else if (peek().is("type") && peek(1).is(Kind::Name)) {
      at += 2;
      type_parameters();
      expect("=");
      annotation();
    } else if (!take("pass")) {
      assignment(s);
    }
  }

  void assignment(Statement& s) {
    size_t begin = at;
    const auto bind = [&](Shape shape) {
      s.kind = Statement::Kind::Assignment;
      s.simple = s.simple && at == begin + 1;
      if (at == begin + 1 && !frame_.in_function) s.names.push_back(code[begin].text);
      for (size_t i = begin; shape != Shape::Member && i < at; i += 2) {
        if (!code[i].is(Kind::Name) || (i + 1 < at && !code[i + 1].is(","))) break;
        if (frame_.in_function) frame_.bound.push_back(code[i].text);
      }
    };
    s.kind = Statement::Kind::Expression;
    Shape shape = yield_or_star_expressions();
    const std::string_view op = peek().is(Kind::Operator) ? peek().text : "";
    if (op == ":" || (op.size() > 1 && op.ends_with('=') && op != ":=")) {
      require(shape <= Shape::Member && !code[begin].is("("));
      require(op != ":" || shape != Shape::Name || !has(frame_.declared, code[begin].text));
      bind(shape);
      ++at;
      if (op == ":") s.annotations.push_back(annotation());
      if (op == ":" && !take("=")) {
        s.names.clear();  // an annotation alone binds nothing
        return;
      }
      s.simple = s.simple && (op == ":" || (op == "+=" && code[begin].text == "__all__"));
      begin = at;
      yield_or_star_expressions();
    } else {
      for (; peek().is("="); shape = yield_or_star_expressions()) {
        require(shape <= Shape::Targets);
        bind(shape);
        begin = ++at;
      }
    }
    if (!frame_.in_function) s.values.emplace_back(begin, at);
  }

  void declaration() {
    const bool nonlocal = code[at++].is("nonlocal");
    require(!nonlocal || frame_.in_function);
    do {
      const size_t here = at;
      const std::string_view word = name();
      Budget::spend(20 * (here - frame_.begin));
      // It must precede every use, but these may be an inner function's.
      for (size_t i = frame_.begin + 1; i < here; ++i) {
        const bool keyword = code[i + 1].is("=") && (code[i - 1].is("(") || code[i - 1].is(","));
        if (code[i].text == word && !code[i - 1].is(".") && (!keyword || has(frame_.bound, word))) {
          doubt({frame_.begin, at});
          break;
        }
      }
      frame_.declared.push_back(word);
      if (nonlocal) frame_.nonlocals.push_back(word);
    } while (take(","));
  }

  void dotted_name() {
    do {
      name();
    } while (take("."));
  }

  void import_modules() {
    do {
      dotted_name();
      if (take("as")) name();
    } while (take(","));
  }

  void import_names() {
    const size_t begin = at++;
    while (take(".") || take("...")) continue;
    if (at == begin + 1 || !peek().is("import")) dotted_name();
    expect("import");
    if (take("*")) return require(frame_.begin == 0);
    const bool bracketed = take("(");
    do {
      name();
      if (take("as")) name();
    } while (take(",") && !(bracketed && peek().is(")")));
    if (bracketed) expect(")");
    if (code[begin + 1].text != "__future__") return;
    require(frame_.begin == 0 && std::all_of(out_.begin(), out_.end(), [&](const Statement& s) {
              return (s.head.first == 0 && code[0].is(Kind::String) && s.end == 1) ||
                     code[s.head.first + 1].text == "__future__";
            }));
  }

  // Python has rules for these that are not checked here.
  void type_parameters() {
    const size_t begin = at;
    if (!take("[")) return;
    do {
      if (!take("*")) take("**");
      name();
      if (take(":")) annotation();
    } while (take(",") && !peek().is("]"));
    expect("]");
    doubt({begin, at});
  }

  template <class Line>
  void block(Statement s, bool keep, Line line) {
    expect(":");
    s.head.second = at;
    const size_t index = out_.size();
    if (keep) out_.push_back(std::move(s));
    if (take(Kind::Newline)) {
      require(take(Kind::Indent));
      while (!take(Kind::Dedent)) line();
    } else {
      simple_statements();
    }
    if (!keep) return;
    out_[index].end = at;
    out_[index].children = out_.size() - index - 1;
  }

  void clause(size_t begin, int blocks = 0) {
    frame_.blocks += blocks;
    require(frame_.blocks <= kDeepestBlocks);
    block({.kind = Statement::Kind::Clause, .head = {begin, at}}, !frame_.in_function,
          [&] { statement(); });
    frame_.blocks -= blocks;
  }

  bool optional_clause(Tag keyword, int blocks = 0) {
    if (!take(keyword)) return false;
    clause(at - 1, blocks);
    return true;
  }

  void compound() {
    size_t begin = at;
    require(!take("async") || scope.async);
    if (take("with")) return clause(begin, with_items());
    if (take("try")) return try_statement();
    if (take("if")) {
      for (int branches = 0; branches == 0 || take("elif"); ++branches, begin = at) {
        require(branches < kLongestElif);
        named_expression();
        clause(begin);
      }
    } else {
      if (take("while")) {
        named_expression();
      } else {
        expect("for");
        targets();
        expect("in");
        star_expressions();
      }
      const bool outer = std::exchange(frame_.in_loop, true);
      clause(begin, 1);
      frame_.in_loop = outer;
    }
    optional_clause("else");
  }

  // Returns their number.
  int with_items() {
    bool bracketed = false;
    for (size_t i = at, depth = 0; peek().is("(") && (i == at || depth > 0); ++i) {
      const Token& token = code[i];
      depth += token.is("(") || token.is("[") || token.is("{") ? 1 : 0;
      depth -= token.is(")") || token.is("]") || token.is("}") ? 1 : 0;
      bracketed = bracketed || (depth == 1 && token.is("as"));
    }
    at += bracketed ? 1 : 0;
    int items = 0;
    do {
      ++items;
      expression();
      if (take("as")) target();
    } while (take(",") && !(bracketed && peek().is(")")));
    if (bracketed) expect(")");
    return std::min(items, kDeepestBlocks / 2);
  }

  void try_statement() {
    clause(at - 1, 2);
    const bool handled = peek().is("except");
    const bool star = handled && peek(1).is("*");
    const bool outer = std::exchange(frame_.in_except_star, frame_.in_except_star || star);
    for (bool bare = false; peek().is("except");) {
      const size_t begin = at++;
      require(!bare && take("*") == star);
      bare = !star && peek().is(":");
      if (!bare && (expression(), take("as"))) name();
      clause(begin, 3);
    }
    frame_.in_except_star = outer;
    if (handled) optional_clause("else", 1);
    require(optional_clause("finally", 2) || handled);
  }

  // Patterns are not checked, so a change to any of them is a doubt.
  void match() {
    Statement s{.kind = Statement::Kind::Clause, .head = {at, at}};
    ++at;
    star_expressions();
    uint64_t patterns = 0;
    block(std::move(s), !frame_.in_function, [&] {
      const size_t begin = at;
      expect("case");
      for (int depth = 0; depth > 0 || !(peek().is(":") || peek().is("if")); ++at) {
        require(!peek().is(Kind::Newline));
        depth += peek().is("(") || peek().is("[") || peek().is("{") ? 1 : 0;
        depth -= peek().is(")") || peek().is("]") || peek().is("}") ? 1 : 0;
      }
      patterns = hash_of(code, {begin, at + 1}, patterns);
      if (take("if")) named_expression();
      clause(begin);
    });
    doubt({at, at}, patterns);
  }

  void definition() {
    Statement s{.kind = Statement::Kind::Function, .head = {at, at}};
    while (take("@")) {
      const size_t begin = at;
      named_expression();
      s.decorators.emplace_back(begin, at);
      require(take(Kind::Newline));
    }
    const bool async = take("async");
    const bool function = take("def");
    require(function || (!async && take("class")));
    s.names = {name()};
    s.simple = !peek().is("[");
    type_parameters();
    Frame inner{.begin = at, .in_function = function || frame_.in_function};
    if (function) {
      expect("(");
      Parameters found = parameters(")");
      if (take("->")) found.annotations.push_back(annotation());
      s.values = std::move(found.defaults);
      s.annotations = std::move(found.annotations);
      inner.bound = std::move(found.names);
    } else {
      s.kind = Statement::Kind::Class;
      if (take("(")) {
        arguments();
        if (at > inner.begin + 2) s.values.emplace_back(inner.begin + 1, at - 1);
        for (size_t i = inner.begin; i < at; ++i) require(!code[i].is("for"));
      }
    }
    const size_t index = out_.size();
    const Scope outer = std::exchange(scope, {function, async});
    std::swap(frame_, inner);
    block(std::move(s), true, [&] { statement(); });
    require(!async || scope.yields == 0 || !frame_.returns_value);
    out_[index].suspends = (scope.yields > 0 ? 1 : 0) + (async ? 2 : 0);
    std::swap(frame_, inner);
    scope = outer;
    pass_on_nonlocals(inner, function);
  }

  void pass_on_nonlocals(const Frame& inner, bool function) {
    for (const std::string_view word : inner.nonlocals) {
      if (!function || !has(inner.bound, word) || has(inner.declared, word))
        frame_.nonlocals.push_back(word);
    }
    if (frame_.in_function || frame_.nonlocals.empty()) return;
    doubt({inner.begin, at});
    frame_.nonlocals.clear();
  }

  Frame frame_;
  std::vector<Statement> out_;
};

}  // namespace

std::vector<Statement> read_statements(Tokens& tokens) { return Statements(tokens).run(); }

}  // namespace whittle::lang::python

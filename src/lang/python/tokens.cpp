#include "lang/python/tokens.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "lang/python/literals.h"

namespace whittle::lang::python {
namespace {

using Kind = Token::Kind;

constexpr int kDeepestNesting = 90;  // Python allows 100 indents, 150 f-strings and 200 brackets

constexpr bool is_high(char c) { return static_cast<unsigned char>(c) >= 0x80; }

bool is_keyword(uint64_t word) {
  switch (word) {
    // clang-format off
    case tag("False"): case tag("None"): case tag("True"): case tag("and"): case tag("as"):
    case tag("assert"): case tag("async"): case tag("await"): case tag("break"): case tag("class"):
    case tag("continue"): case tag("def"): case tag("del"): case tag("elif"): case tag("else"):
    case tag("except"): case tag("finally"): case tag("for"): case tag("from"): case tag("global"):
    case tag("if"): case tag("import"): case tag("in"): case tag("is"): case tag("lambda"):
    case tag("nonlocal"): case tag("not"): case tag("or"): case tag("pass"): case tag("raise"):
    case tag("return"): case tag("try"): case tag("while"): case tag("with"): case tag("yield"):
      // clang-format on
      return true;
    default:
      return false;
  }
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { out_.code.reserve(text.size() / 6); }

  Tokens run() {
    while (start_line()) {
      while (skip_space() && peek() != '\n') scan();
      if (depth_ > 0) fail(line_, "a bracket is never closed");
      add(Kind::Newline, at_);
    }
    for (; indents_.size() > 1; indents_.pop_back()) add(Kind::Dedent, at_);
    // The grammar looks ahead by two.
    for (int i = 0; i < 3; ++i) add(Kind::End, at_);
    return std::move(out_);
  }

 private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  Token& add(Kind kind, size_t start) {
    return out_.code.emplace_back(Token{{text_.data() + start, at_ - start}, 0, line_, kind});
  }

  // Passes blank lines, and notes the indentation of the next. False at the end.
  bool start_line() {
    std::string_view indent;
    while (true) {
      const size_t start = at_;
      while (peek() == ' ' || peek() == '\t') ++at_;
      indent = text_.substr(start, at_ - start);
      if (peek() == '\\') fail(line_, "a line starts with a backslash");
      const bool page_break = peek() == '\f';
      if (!skip_space()) return false;
      if (peek() != '\n' && page_break) fail(line_, "a form feed is in the indentation");
      if (peek() != '\n') break;
      ++at_;
      ++line_;
    }
    if (indent.size() > indents_.back().size() && indent.starts_with(indents_.back())) {
      if (indents_.size() > kDeepestNesting) fail(line_, "blocks nest too deeply");
      indents_.push_back(indent);
      add(Kind::Indent, at_);
    }
    for (; indent.size() < indents_.back().size(); indents_.pop_back()) add(Kind::Dedent, at_);
    if (indent != indents_.back()) fail(line_, "the indentation matches no outer block");
    return true;
  }

  // Stops at a token or at the end of a logical line. False at the end of the text.
  bool skip_space() {
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == ' ' || c == '\t' || c == '\r' || c == '\f') continue;
      if (c == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size()) - 1;
      } else if (c == '\\') {
        at_ += peek(1) == '\r' ? 2 : 1;
        if (peek() != '\n' || peek(1) == '\0') fail(line_, "a backslash does not end its line");
        ++line_;
      } else if (c == '\n' && depth_ > 0) {
        ++line_;
      } else {
        return true;
      }
    }
    return false;
  }

  void scan() {
    const size_t start = at_;
    const char c = text_[at_];
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      const size_t length = number_length(text_.substr(at_));
      if (length == 0) fail(line_, "a number is malformed");
      at_ += length;
      add(Kind::Number, start);
    } else if (is_word(c) || is_high(c)) {
      scan_word();
    } else if (c == '"' || c == '\'') {
      scan_string(start, "");
    } else {
      if (c == '(' || c == '[' || c == '{') nest();
      if ((c == ')' || c == ']' || c == '}') && --depth_ < 0) fail(line_, "a bracket is unopened");
      at_ += operator_length();
      Token& token = add(Kind::Operator, start);
      token.tag = tag(token.text);
    }
  }

  void nest() {
    if (++depth_ > kDeepestNesting) fail(line_, "brackets nest too deeply");
  }

  size_t operator_length() const {
    const char a = peek();
    const char b = peek(1);
    if (a == b && (a == '*' || a == '/' || a == '<' || a == '>')) return peek(2) == '=' ? 3 : 2;
    if (a == '.') return b == '.' && peek(2) == '.' ? 3 : 1;
    if (b == '=') return std::strchr("+-*/%&|^@<>=!:", a) != nullptr ? 2 : 1;
    return a == '-' && b == '>' ? 2 : 1;
  }

  void scan_word() {
    const size_t start = at_;
    while (is_word(peek())) ++at_;
    if (is_high(peek())) {
      while (is_word(peek()) || is_high(peek())) ++at_;
      if (!is_stable_name(text_.substr(start, at_ - start)))
        fail(line_, "a name has a character that Python refuses or respells");
    }
    const std::string_view word = text_.substr(start, at_ - start);
    if ((peek() == '"' || peek() == '\'') && word.size() <= 2 &&
        contains(" r u b f br rb fr rf ", " " + lower(word) + " ")) {
      scan_string(start, lower(word));
      return;
    }
    const uint64_t packed = word.size() <= 8 ? tag(word) : 0;
    add(is_keyword(packed) ? Kind::Keyword : Kind::Name, start).tag = packed;
  }

  struct Quoting {
    std::string_view quote;
    bool raw;
    bool bytes;
    bool formatted;
    bool doubtful = false;
  };

  void scan_string(size_t start, const std::string& prefix) {
    const size_t quotes = peek(1) == peek() && peek(2) == peek() ? 3 : 1;
    Quoting how{text_.substr(at_, quotes), contains(prefix, "r"), contains(prefix, "b"),
                contains(prefix, "f")};
    const size_t index = out_.code.size();
    add(Kind::String, start).bytes = how.bytes;
    at_ += quotes;
    scan_text(how, 0);
    at_ += quotes;
    const std::string_view whole = out_.code[index].text = text_.substr(start, at_ - start);
    if (how.bytes && any(whole, is_high)) fail(line_, "a bytes literal is not ASCII");
    if (how.doubtful) out_.doubts.push_back(stable_hash(whole));
  }

  // Stops at the closing quote or, in a format specification, at the brace that ends it.
  void scan_text(Quoting& how, int specifications) {
    const char quote = how.quote.front();
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c != quote && c != '\\' && c != '\n' && c != '{' && c != '}') {
        ++at_;
        continue;
      }
      if (c == quote && text_.substr(at_).starts_with(how.quote)) {
        if (specifications == 0) return;
        break;
      }
      if (c == '\n' && how.quote.size() == 1) break;
      if (c == '\\') {
        scan_escape(how);
      } else if (!how.formatted || (c != '{' && c != '}')) {
        line_ += c == '\n' ? 1 : 0;
        ++at_;
      } else if (specifications == 0 && peek(1) == c) {
        at_ += 2;
      } else if (c == '{' && specifications < 2) {
        scan_field(how, specifications);
      } else if (c == '}' && specifications > 0) {
        return;
      } else {
        fail(line_, "an f-string's braces do not pair up");
      }
    }
    fail(line_, "a string is never closed");
  }

  void scan_escape(Quoting& how) {
    const size_t length = how.raw ? 0 : escape_length(text_.substr(at_), how.bytes);
    if (!how.raw && (length == 0 || peek(1) == 'N')) how.doubtful = true;
    const bool brace = how.formatted && (peek(1) == '{' || peek(1) == '}');
    const size_t taken = length > 0 ? length : brace ? 1 : peek(1) == '\r' ? 3 : 2;
    line_ += peek(taken - 1) == '\n' ? 1 : 0;
    at_ = std::min(at_ + taken, text_.size());
  }

  void scan_field(Quoting& how, int specifications) {
    add(Kind::Field, ++at_);
    nest();
    const int depth = depth_;
    while (skip_space()) {
      const char c = peek();
      const bool ends = c == '}' || c == ':' || ((c == '!' || c == '=') && peek(1) != '=');
      if (depth_ < depth || (depth_ == depth && ends)) break;
      scan();
    }
    add(Kind::FieldEnd, at_);
    if (peek() == '=') ++at_;
    skip_space();
    if (peek() == '!' && (peek(1) == 'r' || peek(1) == 's' || peek(1) == 'a')) at_ += 2;
    if (peek() == ':') {
      ++at_;
      scan_text(how, specifications + 1);
    }
    if (peek() != '}' || depth_-- != depth) fail(line_, "an f-string's field is malformed");
    ++at_;
  }

  std::string_view text_;
  size_t at_ = 0;
  int line_ = 1;
  int depth_ = 0;  // of brackets
  std::vector<std::string_view> indents_{""};
  Tokens out_;
};

}  // namespace

void fail(int line, std::string_view cause) {
  throw Error("line " + std::to_string(line) + ": " + std::string(cause));
}

Tokens tokenize(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  check_encoding(text);
  return Lexer(text).run();
}

}  // namespace whittle::lang::python

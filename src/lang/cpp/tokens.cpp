#include "lang/cpp/tokens.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace whittle::lang::cpp {
namespace {

constexpr bool in_word(char c) {
  return is_word(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

[[noreturn]] void fail(int line, std::string_view cause) {
  throw Error("line " + std::to_string(line) + ": " + std::string(cause));
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {
    if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
    if (text_.find('\0') != std::string_view::npos) throw Error("it is not plain text");
    out_.code.reserve(text_.size() / 5);
  }

  Tokens run() {
    bool line_start = true;
    while (at_ < text_.size()) {
      const size_t before = at_;
      const bool newline = skip_space();
      line_start = line_start || newline;
      if (newline) in_directive_ = false;
      if (at_ == text_.size()) break;
      Token token{.text = {}, .line = line_, .spaced = at_ != before};
      const size_t start = at_;
      token.kind = scan();
      token.text = text_.substr(start, at_ - start);
      add(token, line_start);
      line_start = false;
    }
    return std::move(out_);
  }

 private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  void add(Token token, bool line_start) {
    if (line_start && token.text == "#") {
      token.kind = Token::Kind::Directive;
      token.partner = static_cast<uint32_t>(out_.directives.size());
      out_.directives.emplace_back();
      out_.code.push_back(token);
      in_directive_ = true;
    } else if (!in_directive_) {
      out_.code.push_back(token);
    } else if (out_.code.back().text == "#") {
      out_.code.back().text = token.text;
    } else {
      out_.directives.back().push_back(token);
    }
  }

  void advance_to(size_t end) {
    line_ += static_cast<int>(std::count(text_.data() + at_, text_.data() + end, '\n'));
    at_ = end;
  }

  // The length of a backslash and line end here, or 0.
  size_t splice() const {
    if (peek() != '\\') return 0;
    size_t length = 1;
    while (peek(length) == ' ' || peek(length) == '\t' || peek(length) == '\r') ++length;
    return peek(length) == '\n' ? length + 1 : 0;
  }

  void skip_line_comment() {
    while (at_ < text_.size() && peek() != '\n') {
      if (peek() == '\r' && peek(1) != '\n' && peek(1) != '\0')
        fail(line_, "a line ends in a lone CR");
      if (const size_t length = splice()) {
        advance_to(at_ + length);
      } else {
        ++at_;
      }
    }
  }

  // True if it passed the end of a logical line.
  bool skip_space() {
    bool newline = false;
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (is_space(c)) {
        if (c == '\r' && peek(1) != '\n' && peek(1) != '\0')
          fail(line_, "a line ends in a lone CR");
        newline = newline || c == '\n';
        line_ += c == '\n' ? 1 : 0;
        ++at_;
      } else if (c == '/' && peek(1) == '/') {
        skip_line_comment();
      } else if (c == '/' && peek(1) == '*') {
        const size_t end = text_.find("*/", at_ + 2);
        if (end == std::string_view::npos) fail(line_, "a comment is never closed");
        advance_to(end + 2);
      } else if (const size_t length = splice()) {
        if (at_ > 0 && in_word(text_[at_ - 1]) && in_word(peek(length)))
          fail(line_, "a word is split over lines");
        advance_to(at_ + length);
      } else {
        break;
      }
    }
    return newline;
  }

  // An unclosed quote ends with its line, as it may in `#if 0` and `#error`.
  void scan_quoted() {
    const char quote = text_[at_];
    size_t end = at_ + 1;
    while (end < text_.size() && text_[end] != quote && text_[end] != '\n') {
      end += text_[end] != '\\' ? 1 : text_.substr(end + 1).starts_with("\r\n") ? 3 : 2;
    }
    advance_to(std::min(end < text_.size() && text_[end] == quote ? end + 1 : end, text_.size()));
  }

  void scan_raw_string() {
    const size_t open = text_.find('(', at_);
    if (open == std::string_view::npos || open - at_ > 17)
      fail(line_, "a raw string has no delimiter");
    const std::string closer = ")" + std::string(text_.substr(at_ + 1, open - at_ - 1)) + "\"";
    const size_t end = text_.find(closer, open);
    if (end == std::string_view::npos) fail(line_, "a raw string is never closed");
    advance_to(end + closer.size());
  }

  size_t operator_length() const {
    const char a = peek();
    const char b = peek(1);
    if (a == b && contains(":+-&|#<>=", {&a, 1}))
      return (a == '<' || a == '>') && (peek(2) == a || peek(2) == '=') ? 3 : 2;
    return (a == '-' && b == '>') || (b == '=' && contains("+-*/%&|^<>!", {&a, 1})) ? 2 : 1;
  }

  Token::Kind scan() {
    const size_t start = at_;
    const char c = text_[at_];
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      while (in_word(peek()) || peek() == '.' || (peek() == '\'' && in_word(peek(1)))) ++at_;
      return Token::Kind::Literal;
    }
    if (in_word(c)) {
      while (in_word(peek())) ++at_;
      const std::string_view word = text_.substr(start, at_ - start);
      if (peek() != '"' ||
          (word != "R" && word != "LR" && word != "uR" && word != "UR" && word != "u8R")) {
        return Token::Kind::Word;
      }
      scan_raw_string();
      return Token::Kind::Literal;
    }
    if (c == '"' || c == '\'') {
      scan_quoted();
      return Token::Kind::Literal;
    }
    at_ += operator_length();
    return Token::Kind::Punctuation;
  }

  std::string_view text_;
  size_t at_ = 0;
  int line_ = 1;
  bool in_directive_ = false;
  Tokens out_;
};

void pair_brackets(std::vector<Token>& code) {
  struct Conditional {
    size_t depth;  // of brackets at its #if
    uint32_t innermost;
    bool inert;
  };
  std::vector<uint32_t> open;
  std::vector<Conditional> conditionals;
  const auto innermost = [&] { return open.empty() ? 0 : open.back(); };
  for (uint32_t i = 0; i < code.size(); ++i) {
    Token& token = code[i];
    const bool inert = !conditionals.empty() && conditionals.back().inert;
    if (token.kind == Token::Kind::Directive) {
      if (token.text.starts_with("if")) {
        conditionals.push_back({open.size(), innermost(), inert});
      } else if (token.text.starts_with("el") || token.text == "endif") {
        if (conditionals.empty()) fail(token.line, "a branch has no #if");
        Conditional& last = conditionals.back();
        last.inert = last.inert || last.depth != open.size() || last.innermost != innermost();
        if (token.text == "endif") conditionals.pop_back();
      }
      continue;
    }
    token.inert = inert;
    if (inert || token.kind != Token::Kind::Punctuation) continue;
    const char c = token.text.front();
    if (c == '(' || c == '[' || c == '{') open.push_back(i);
    if (c != ')' && c != ']' && c != '}') continue;
    const char opener = c == ')' ? '(' : c == ']' ? '[' : '{';
    if (open.empty() || code[open.back()].text.front() != opener)
      fail(token.line, "brackets do not pair up");
    token.partner = open.back();
    code[open.back()].partner = i;
    open.pop_back();
  }
  if (!open.empty()) fail(code[open.back()].line, "a bracket is never closed");
  if (!conditionals.empty()) throw Error("an #if is never closed");
}

}  // namespace

Tokens tokenize_cpp(std::string_view text) {
  Tokens tokens = Lexer(text).run();
  pair_brackets(tokens.code);
  return tokens;
}

}  // namespace whittle::lang::cpp

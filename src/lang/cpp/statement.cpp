#include "lang/cpp/statement.h"

#include <algorithm>

#include "base/budget.h"
#include "base/text.h"
#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {
namespace {

// Words whose parentheses hold no parameters.
bool is_attribute(std::string_view word) {
  return is_one_of(
      word,
      "__attribute__ __attribute __declspec __launch_bounds__ __cluster_dims__ __maxnreg__ "
      "__align__ "
      "alignas decltype __typeof__ typeof noexcept throw explicit asm __asm__ sizeof requires");
}

class Scanner {
 public:
  Scanner(std::span<const Token> code, size_t limit, std::string_view owner)
      : code_(code), limit_(limit), owner_(owner) {}

  Statement scan(size_t begin) {
    out_.begin = at_ = begin;
    while (is(at_, "template") && is(at_ + 1, "<")) at_ = after_angles(at_ + 1);
    out_.start = at_;
    if (is_bare_macro()) {
      out_.bare_macro = out_.murky = true;
      out_.end = code_[at_ + 1].partner + 1;
      return out_;
    }
    while (at_ < limit_ && !is(at_, ";") && !out_.body) step();
    if (at_ == limit_ && !out_.body) out_.murky = true;
    out_.end = std::min(out_.body ? at_ : at_ + 1, limit_);
    return out_;
  }

 private:
  bool is(size_t at, std::string_view text) const { return at < limit_ && code_[at].is(text); }
  bool opens(size_t at) const { return is(at, "(") || is(at, "[") || is(at, "{"); }

  size_t after_angles(size_t at) {
    for (int depth = 0; at < limit_ && !is(at, ";"); ++at) {
      Budget::spend(20);
      const std::string_view text = code_[at].text;
      if (opens(at)) at = code_[at].partner;
      if (text == "<") ++depth;
      if (text == ">" || text == ">>" || text == ">>>") depth -= static_cast<int>(text.size());
      if (depth <= 0) return at + 1;
    }
    out_.murky = true;
    return at;
  }

  bool is_bare_macro() const {
    if (!is(at_ + 1, "(") || !code_[at_].is_word() || is_attribute(code_[at_].text) ||
        code_[at_].text == owner_)
      return false;
    const size_t next = code_[at_ + 1].partner + 1;
    if (next >= limit_) return true;
    const bool starts_something =
        code_[next].is_word() || code_[next].kind == Token::Kind::Directive;
    return starts_something && code_[next].line > code_[next - 1].line &&
           !is_one_of(code_[next].text, "const noexcept override");
  }

  void note_call(size_t word, size_t parenthesis) {
    const std::string_view text = code_[word].text;
    if (in_tail_ || is_attribute(text)) return;
    if (out_.name) {
      // A macro may come before the name or after the parameters, and may hide anything.
      out_.murky =
          out_.murky || !(looks_like_macro(text) || looks_like_macro(code_[*out_.name].text));
      if (looks_like_macro(text)) return;
    }
    out_.name = word;
    out_.parameters = parenthesis;
  }

  void read_word() {
    const size_t word = at_++;
    const std::string_view text = code_[word].text;
    if (text == "operator") {
      if (is(at_, "(")) at_ += 2;
      while (at_ < limit_ && !is(at_, "(") && !is(at_, ";")) ++at_;
      if (is(at_, "(")) note_call(word, at_);
      return;
    }
    if (!out_.class_key && !out_.name && is_one_of(text, "struct class union enum"))
      out_.class_key = word;
    if (text == "requires" && out_.name) in_tail_ = true;
    if (is(at_, "<")) at_ = after_angles(at_);
    if (is(at_, "(")) {
      const bool pointer = is(at_ + 1, "*") || is(at_ + 1, "&");
      if (!pointer) note_call(word, at_);
      const size_t last = code_[at_].partner - 1;
      if (pointer && !out_.name)
        out_.declarators.push_back(is(last, "]") ? code_[last].partner - 1 : last);
    } else if (is(at_, ";") || is(at_, ",") || is(at_, "=") || is(at_, "[") || is(at_, "{") ||
               (at_ < limit_ && is_attribute(code_[at_].text))) {
      out_.declarators.push_back(word);
    }
  }

  void read_brace() {
    const Token& before = code_[at_ - (at_ > 0 ? 1 : 0)];
    const bool named_by_macro = out_.name && looks_like_macro(code_[*out_.name].text);
    if (out_.class_key && !out_.class_body && (!out_.name || (named_by_macro && !before.is(")")))) {
      out_.class_body = at_;
      out_.name.reset();
      out_.declarators.clear();
      in_tail_ = in_member_inits_ = false;
    } else if (in_member_inits_ ? before.is(")") || before.is("}") || before.is(".") ||
                                      before.kind == Token::Kind::Directive
                                : out_.name || before.is(")") || at_ == out_.start) {
      out_.body = at_;
    }
    at_ = code_[at_].partner + 1;
  }

  // An initialiser runs to the next comma or semicolon, whatever it holds.
  void skip_initialiser() {
    while (at_ < limit_ && !is(at_, ";") && !is(at_, ",")) {
      out_.murky = out_.murky || code_[at_].inert;
      at_ = opens(at_) ? code_[at_].partner + 1 : at_ + 1;
    }
    after_initialiser_ = true;
  }

  void step() {
    const Token& token = code_[at_];
    if (token.inert || token.kind == Token::Kind::Directive) {
      out_.murky = out_.murky || token.inert || token.text.starts_with("el");
      ++at_;
    } else if (token.is_word() && !after_initialiser_) {
      read_word();
    } else if (token.is_word()) {
      // After a comma, which may have been inside template arguments.
      if (is(at_ + 1, "=") || is(at_ + 1, ";") || is(at_ + 1, "[") || is(at_ + 1, "{") ||
          is(at_ + 1, ","))
        out_.declarators.push_back(at_);
      ++at_;
    } else if (token.is("=")) {
      skip_initialiser();
    } else if (token.is("{") && !after_initialiser_) {
      read_brace();
    } else {
      if (token.is(":") && out_.name && !out_.class_key) in_member_inits_ = true;
      if (token.is(":") || token.is("->")) in_tail_ = true;
      at_ = opens(at_) ? token.partner + 1 : at_ + 1;
    }
  }

  std::span<const Token> code_;
  size_t limit_;
  std::string_view owner_;
  size_t at_ = 0;
  bool in_tail_ =
      false;  // past the name: a trailing return type, base classes, member initialisers
  bool in_member_inits_ = false;
  bool after_initialiser_ = false;
  Statement out_;
};

}  // namespace

Statement scan_statement(std::span<const Token> code, size_t begin, size_t limit,
                         std::string_view owner) {
  return Scanner(code, limit, owner).scan(begin);
}

}  // namespace whittle::lang::cpp

#include "base/regex.h"

#include <algorithm>

#include "base/text.h"
#include "base/unicode.h"

namespace whittle {
namespace {

using Op = Automaton::Op;

class RegexCompiler {
 public:
  RegexCompiler(std::string_view expression, Automaton& out) : rest_(expression), out_(out) {
    choice(0);
    if (!rest_.empty()) throw Error("a ')' closes nothing");
    out_.emit(Op::Accept);
  }

 private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void choice(size_t depth) {
    if (depth > limits::kPatternNesting)
      throw Error(over_limit_message("the nesting of its groups", limits::kPatternNesting));
    std::vector<uint32_t> exits;
    for (;;) {
      const uint32_t fork = out_.emit_placeholder();
      while (!rest_.empty() && rest_.front() != '|' && rest_.front() != ')') repeated(depth);
      if (!take("|")) break;
      exits.push_back(out_.emit(Op::Jump));
      out_.point_here(fork, Op::Fork);
    }
    for (const uint32_t jump : exits) out_.point_here(jump, Op::Jump);
  }

  void repeated(size_t depth) {
    const uint32_t start = out_.emit_placeholder();
    atom(depth);
    const char repeat = rest_.empty() ? '\0' : rest_.front();
    if (!take("*") && !take("+") && !take("?")) return;
    take("?");  // a lazy repeat matches the same paths
    if (repeat != '?') out_.emit(Op::Fork, start);
    if (repeat != '+') out_.point_here(start, Op::Fork);
  }

  void atom(size_t depth) {
    if (take("(?:") || take("(")) {
      choice(depth + 1);
      if (!take(")")) throw Error("a '(' is never closed");
    } else if (take("[")) {
      Automaton::CharClass set{take("^")};
      do member(set, true);
      while (!take("]"));
      out_.emit(std::move(set));
    } else if (take(".")) {
      out_.emit(Op::Any);
    } else if (take("^")) {
      out_.emit(Op::Start);
    } else if (take("$")) {
      out_.emit(Op::End);
    } else if (contains("*+?{", rest_.substr(0, 1))) {
      throw Error("it uses counted repeats or look-around, or repeats nothing");
    } else {
      Automaton::CharClass set;
      member(set, false);
      out_.emit(std::move(set));
    }
  }

  void member(Automaton::CharClass& set, bool ranges) {
    if (take("\\d")) {
      set.ranges.emplace_back('0', '9');
    } else if (take("\\w")) {
      set.ranges.insert(set.ranges.end(),
                        {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}, {0xC0, kRawByte}});
    } else {
      const char32_t low = literal();
      set.ranges.emplace_back(low,
                              ranges && !rest_.starts_with("-]") && take("-") ? literal() : low);
    }
  }

  char32_t literal() {
    const bool escaped = take("\\");
    if (rest_.empty()) throw Error("it ends in the middle of an escape or a class");
    if (escaped && is_word(rest_.front())) throw Error("it uses an unusual escape");
    return take_char(rest_);
  }

  std::string_view rest_;
  Automaton& out_;
};

}  // namespace

Regex::Regex(std::string_view expression) {
  Automaton::admit(expression);
  const RegexCompiler compiled(expression, automaton_);
  // The last plain character may be repeated.
  const size_t plain = std::min(expression.find_first_of("\\.^$*+?{[("), expression.size());
  if (!contains(expression, "|"))
    prefix_ = expression.substr(0, plain - std::min<size_t>(plain, 1));
  while (!prefix_.empty() && !is_word(prefix_.back())) prefix_.pop_back();
}

bool Regex::matches(std::string_view path) const {
  return path.starts_with(prefix_) && automaton_.reaches(Automaton::Goal::Front, path);
}

bool Regex::reaches_into(std::string_view folder) const {
  return automaton_.reaches(Automaton::Goal::FrontOrMore, std::string(folder) + "/");
}

}  // namespace whittle

#include "base/glob.h"

#include "base/text.h"
#include "base/unicode.h"

namespace whittle {
namespace {

using Op = Automaton::Op;
using Goal = Automaton::Goal;

class GlobCompiler {
 public:
  GlobCompiler(std::string_view pattern, Glob::Dialect dialect, Automaton& out)
      : rest_(pattern),
        docker_(dialect == Glob::Dialect::Docker),
        github_(dialect == Glob::Dialect::GitHub),
        out_(out) {}

  void sequence(size_t depth, bool at_segment_start) {
    while (!rest_.empty() && (depth == 0 || (rest_.front() != ',' && rest_.front() != '}'))) {
      const char first = rest_.front();
      if (rest_.starts_with("**/") && (at_segment_start || docker_)) {
        rest_.remove_prefix(3);
        const uint32_t fork = out_.emit(Op::Fork);
        loop(Op::Any);
        out_.emit(Op::Char, '/');
        out_.point_here(fork, Op::Fork);
        at_segment_start = true;
        continue;
      }
      if (first == '*') {
        const bool deep = rest_.starts_with("**");
        rest_.remove_prefix(deep ? 2 : 1);
        loop(deep ? Op::Any : Op::NotSlash);
      } else if (github_) {
        repeated_character();
      } else if (first == '?') {
        rest_.remove_prefix(1);
        out_.emit(Op::NotSlash);
      } else if (first == '[') {
        char_class();
      } else if (first == '{' && !docker_) {
        choice(depth + 1, at_segment_start);
      } else {
        out_.emit(Op::Char, literal());
      }
      at_segment_start = first == '/';
    }
  }

 private:
  char32_t literal() {
    if (rest_.starts_with('\\')) rest_.remove_prefix(1);
    if (rest_.empty()) throw Error("it ends in the middle of an escape or a class");
    return take_char(rest_);
  }

  void repeated_character() {
    if (rest_.starts_with('?') || rest_.starts_with('+'))
      throw Error("'?' and '+' must follow a character, which they repeat");
    const uint32_t start = out_.emit_placeholder();
    rest_.starts_with('[') ? char_class() : void(out_.emit(Op::Char, literal()));
    if (rest_.starts_with('?')) {
      out_.point_here(start, Op::Fork);
    } else if (rest_.starts_with('+')) {
      out_.emit(Op::Fork, start);
    } else {
      return;
    }
    rest_.remove_prefix(1);
  }

  void loop(Op op) {
    const uint32_t fork = out_.emit(Op::Fork);
    out_.emit(op);
    out_.emit(Op::Jump, fork);
    out_.point_here(fork, Op::Fork);
  }

  void choice(size_t depth, bool at_segment_start) {
    if (depth > limits::kPatternNesting)
      throw Error(over_limit_message("the nesting of its braces", limits::kPatternNesting));
    std::vector<uint32_t> exits;
    while (rest_.front() != '}') {
      rest_.remove_prefix(1);
      const uint32_t fork = out_.emit_placeholder();
      sequence(depth, at_segment_start);
      if (rest_.empty()) throw Error("a '{' is never closed");
      exits.push_back(out_.emit(Op::Jump));
      if (rest_.front() != '}') out_.point_here(fork, Op::Fork);
    }
    rest_.remove_prefix(1);
    for (const uint32_t jump : exits) out_.point_here(jump, Op::Jump);
  }

  void char_class() {
    rest_.remove_prefix(1);
    Automaton::CharClass set{rest_.starts_with('^')};
    if (set.negated) rest_.remove_prefix(1);
    while (!rest_.starts_with(']')) {
      const char32_t low = literal();
      const bool range = (docker_ || github_) && rest_.starts_with('-');
      if (range) rest_.remove_prefix(1);
      set.ranges.emplace_back(low, range ? literal() : low);
    }
    rest_.remove_prefix(1);
    out_.emit(std::move(set));
  }

  std::string_view rest_;
  bool docker_;
  bool github_;
  Automaton& out_;
};

}  // namespace

Glob::Glob(std::string_view pattern, Dialect dialect) {
  Automaton::admit(pattern);
  constexpr std::string_view kSpecial = "*?[]{}\\";
  prefix_ = pattern.substr(0, pattern.find_first_of(kSpecial));
  suffix_ = pattern.substr(pattern.find_last_of(kSpecial) + 1);
  if (dialect == Dialect::GitHub && holds_any(pattern, "?+")) prefix_ = suffix_ = "";
  if (suffix_.starts_with('/')) suffix_.erase(0, 1);  // "**/" may match nothing
  GlobCompiler(pattern.substr(prefix_.size()), dialect, rest_)
      .sequence(0, prefix_.empty() || prefix_.ends_with('/'));
  rest_.emit(Op::Accept);
}

bool Glob::matches(std::string_view path) const {
  return path.starts_with(prefix_) && path.ends_with(suffix_) &&
         rest_.reaches(Goal::Whole, path.substr(prefix_.size()));
}

bool Glob::matches_at_or_above(std::string_view path) const {
  return !path.empty() && path.starts_with(prefix_) && contains(path, suffix_) &&
         rest_.reaches(Goal::WholeOrFolder, path.substr(prefix_.size()));
}

bool Glob::reaches_into(std::string_view folder) const {
  const std::string start = std::string(folder) + "/";
  if (start.size() < prefix_.size()) return prefix_.starts_with(start);
  return start.starts_with(prefix_) && rest_.reaches(Goal::More, start.substr(prefix_.size()));
}

}  // namespace whittle

#include "base/glob.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"

namespace whittle {
namespace {

constexpr size_t kLongestPattern = 4096;
constexpr int kDeepestBraces = 16;

char32_t take_literal(std::string_view& rest) {
  if (rest.starts_with('\\')) rest.remove_prefix(1);
  if (rest.empty()) throw Error("it ends in the middle of an escape or a class");
  return take_char(rest);
}

}  // namespace

Glob::Glob(std::string_view pattern, Dialect dialect) : dialect_(dialect) {
  if (pattern.size() > kLongestPattern) throw Error("it is longer than 4096 bytes");
  constexpr std::string_view kSpecial = "*?[]{}\\";
  prefix_ = pattern.substr(0, pattern.find_first_of(kSpecial));
  suffix_ = pattern.substr(pattern.find_last_of(kSpecial) + 1);
  if (suffix_.starts_with('/')) suffix_.erase(0, 1);  // "**/" may match nothing
  compile_sequence(pattern, 0, true);
  emit(Op::Accept);
}

uint32_t Glob::emit(Op op, uint32_t value) {
  program_.push_back({op, value});
  return static_cast<uint32_t>(program_.size() - 1);
}

void Glob::point_here(uint32_t instruction) {
  program_[instruction].value = static_cast<uint32_t>(program_.size());
}

void Glob::compile_loop(Op op) {
  const uint32_t fork = emit(Op::Fork);
  emit(op);
  emit(Op::Jump, fork);
  point_here(fork);
}

void Glob::compile_sequence(std::string_view& rest, int depth, bool at_segment_start) {
  while (!rest.empty() && (depth == 0 || (rest.front() != ',' && rest.front() != '}'))) {
    const char first = rest.front();
    if (rest.starts_with("**/") && (at_segment_start || dialect_ == Dialect::Docker)) {
      rest.remove_prefix(3);
      const uint32_t fork = emit(Op::Fork);
      compile_loop(Op::Any);
      emit(Op::Char, '/');
      point_here(fork);
      at_segment_start = true;
      continue;
    }
    if (first == '*') {
      const bool deep = rest.starts_with("**");
      rest.remove_prefix(deep ? 2 : 1);
      compile_loop(deep ? Op::Any : Op::NotSlash);
    } else if (first == '?') {
      rest.remove_prefix(1);
      emit(Op::NotSlash);
    } else if (first == '[') {
      compile_class(rest);
    } else if (first == '{' && dialect_ == Dialect::Buildkite) {
      compile_choice(rest, depth + 1, at_segment_start);
    } else {
      emit(Op::Char, take_literal(rest));
    }
    at_segment_start = first == '/';
  }
}

void Glob::compile_choice(std::string_view& rest, int depth, bool at_segment_start) {
  if (depth > kDeepestBraces) throw Error("its braces nest more than 16 deep");
  std::vector<uint32_t> exits;
  while (rest.front() != '}') {
    rest.remove_prefix(1);
    const uint32_t fork = emit(Op::Fork);
    compile_sequence(rest, depth, at_segment_start);
    if (rest.empty()) throw Error("a '{' is never closed");
    exits.push_back(emit(Op::Jump));
    if (rest.front() == '}') {
      program_[fork].value = fork + 1;
    } else {
      point_here(fork);
    }
  }
  rest.remove_prefix(1);
  for (const uint32_t jump : exits) point_here(jump);
}

void Glob::compile_class(std::string_view& rest) {
  rest.remove_prefix(1);
  CharClass set;
  set.negated = rest.starts_with('^');
  if (set.negated) rest.remove_prefix(1);
  while (!rest.starts_with(']')) {
    const char32_t low = take_literal(rest);
    const bool range = dialect_ == Dialect::Docker && rest.starts_with('-');
    if (range) rest.remove_prefix(1);
    set.ranges.emplace_back(low, range ? take_literal(rest) : low);
  }
  rest.remove_prefix(1);
  emit(Op::Class, static_cast<uint32_t>(classes_.size()));
  classes_.push_back(std::move(set));
}

bool Glob::accepts(const Instruction& instruction, char32_t c) const {
  if (instruction.op == Op::Class) {
    const CharClass& set = classes_[instruction.value];
    return set.negated != std::any_of(set.ranges.begin(), set.ranges.end(), [c](auto range) {
             return range.first <= c && c <= range.second;
           });
  }
  return instruction.op == Op::Any || (instruction.op == Op::NotSlash && c != '/') ||
         (instruction.op == Op::Char && c == instruction.value);
}

std::vector<uint32_t> Glob::run(std::string_view text) const {
  std::vector<uint32_t> alive;
  std::vector<uint32_t> pending{0};
  std::vector<uint32_t> seen_in_round(program_.size());
  for (uint32_t round = 1;; ++round) {
    alive.clear();
    while (!pending.empty()) {
      const uint32_t at = pending.back();
      pending.pop_back();
      if (seen_in_round[at] == round) continue;
      seen_in_round[at] = round;
      const auto [op, value] = program_[at];
      if (op == Op::Fork) pending.push_back(at + 1);
      if (op == Op::Fork || op == Op::Jump) {
        pending.push_back(value);
      } else {
        alive.push_back(at);
      }
    }
    if (text.empty() || alive.empty()) return alive;
    const char32_t c = take_char(text);
    for (const uint32_t at : alive) {
      if (accepts(program_[at], c)) pending.push_back(at + 1);
    }
  }
}

bool Glob::matches(std::string_view path) const {
  if (!path.starts_with(prefix_) || !path.ends_with(suffix_)) return false;
  const auto alive = run(path);
  return std::any_of(alive.begin(), alive.end(),
                     [this](uint32_t at) { return program_[at].op == Op::Accept; });
}

bool Glob::reaches_into(std::string_view folder) const {
  const auto alive = run(std::string(folder) + "/");
  return std::any_of(alive.begin(), alive.end(),
                     [this](uint32_t at) { return program_[at].op != Op::Accept; });
}

}  // namespace whittle

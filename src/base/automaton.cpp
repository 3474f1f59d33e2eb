#include "base/automaton.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/text.h"
#include "base/unicode.h"

namespace whittle {

void Automaton::admit(std::string_view pattern) {
  if (pattern.size() > limits::kPatternBytes)
    throw Error(over_limit_message("its length", limits::kPatternBytes));
  // More than the time that it takes, so that the budget bounds the memory too.
  Budget::spend(10'000 + 300 * pattern.size());
}

uint32_t Automaton::emit(Op op, uint32_t value) {
  program_.push_back({op, value});
  return static_cast<uint32_t>(program_.size() - 1);
}

void Automaton::emit(CharClass set) {
  emit(Op::Class, static_cast<uint32_t>(classes_.size()));
  classes_.push_back(std::move(set));
}

void Automaton::point_here(uint32_t instruction, Op op) {
  program_[instruction] = {op, static_cast<uint32_t>(program_.size())};
}

bool Automaton::accepts(const Instruction& instruction, char32_t c) const {
  if (instruction.op == Op::Class) {
    const CharClass& set = classes_[instruction.value];
    return set.negated !=
           any(set.ranges, [c](auto range) { return range.first <= c && c <= range.second; });
  }
  return instruction.op == Op::Any || (instruction.op == Op::NotSlash && c != '/') ||
         (instruction.op == Op::Char && c == instruction.value);
}

bool Automaton::reaches(Goal goal, std::string_view text) const {
  // Kept between runs, since most runs are shorter than an allocation.
  thread_local struct {
    std::vector<uint32_t> alive;
    std::vector<uint32_t> pending;
    std::vector<uint64_t> seen_in_round;
    uint64_t round = 0;
  } scratch;
  auto& [alive, pending, seen_in_round, round] = scratch;
  if (seen_in_round.size() < program_.size()) seen_in_round.resize(program_.size());
  pending.assign(1, 0);

  const bool front = goal == Goal::Front || goal == Goal::FrontOrMore;
  const bool more = goal == Goal::More || goal == Goal::FrontOrMore;
  for (bool first = true;; first = false) {
    const bool may_end =
        front || (text.empty() ? !more : goal == Goal::WholeOrFolder && text[0] == '/');
    ++round;
    alive.clear();
    size_t visits = 0;
    for (; !pending.empty(); ++visits) {
      const uint32_t at = pending.back();
      pending.pop_back();
      if (std::exchange(seen_in_round[at], round) == round) continue;
      const auto [op, value] = program_[at];
      if (op == Op::Accept && may_end) return true;
      if (op == Op::Fork || (op == Op::Start && first) || (op == Op::End && text.empty()))
        pending.push_back(at + 1);
      if (op == Op::Fork || op == Op::Jump) pending.push_back(value);
      if (op < Op::Fork) alive.push_back(at);
    }
    Budget::spend(8 * visits);
    if (text.empty() || alive.empty()) return more && !alive.empty();
    const char32_t c = take_char(text);
    for (const uint32_t at : alive) {
      if (accepts(program_[at], c)) pending.push_back(at + 1);
    }
  }
}

}  // namespace whittle

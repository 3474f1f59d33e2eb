#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace whittle {

// A Thompson automaton, which globs and regular expressions compile to. It never backtracks, so a
// run takes at most its size times the text's length.
class Automaton {
 public:
  // Fork continues at both the next instruction and its target. Start and End read nothing.
  enum class Op : uint8_t { Char, Class, NotSlash, Any, Fork, Jump, Start, End, Accept };
  struct CharClass {
    bool negated = false;
    std::vector<std::pair<char32_t, char32_t>> ranges{};
  };
  // What counts as a match.
  enum class Goal {
    Whole,
    WholeOrFolder,  // or all that comes before some slash
    Front,          // any leading part
    More,           // the text can go on to a match
    FrontOrMore,
  };

  // Throws Error if a pattern is too long to compile.
  static void admit(std::string_view pattern);

  // `value` is a character or a target. Returns the instruction's place.
  uint32_t emit(Op op, uint32_t value = 0);
  void emit(CharClass set);
  // Does nothing, unless point_here() changes it.
  uint32_t emit_placeholder() { return emit(Op::Jump, static_cast<uint32_t>(program_.size() + 1)); }
  // Makes an instruction a Fork or a Jump to the next one that is emitted.
  void point_here(uint32_t instruction, Op op);

  // Throws Error only if the budget runs out.
  bool reaches(Goal goal, std::string_view text) const;

 private:
  struct Instruction {
    Op op;
    uint32_t value = 0;
  };
  bool accepts(const Instruction& instruction, char32_t c) const;

  std::vector<Instruction> program_;
  std::vector<CharClass> classes_;
};

}  // namespace whittle

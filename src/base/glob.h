#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace whittle {

// A wildcard pattern, matched against a whole path in time proportional to pattern times path.
class Glob {
 public:
  enum class Dialect {
    Buildkite,  // `**` anywhere, `{a,b}`, classes without ranges
    Docker,     // Go's filepath.Match, plus `**` as ignore files and `COPY --parents` have it
  };

  // Throws Error if the pattern is malformed.
  Glob(std::string_view pattern, Dialect dialect);

  bool matches(std::string_view path) const;
  // True if some path below `folder` could match.
  bool reaches_into(std::string_view folder) const;

 private:
  // A Thompson automaton. Fork continues at both the next instruction and `target`.
  enum class Op : uint8_t { Char, Class, NotSlash, Any, Fork, Jump, Accept };
  struct Instruction {
    Op op;
    uint32_t value = 0;  // a character, a class's index or a target
  };
  struct CharClass {
    bool negated = false;
    std::vector<std::pair<char32_t, char32_t>> ranges;
  };

  void compile_sequence(std::string_view& rest, int depth, bool at_segment_start);
  void compile_choice(std::string_view& rest, int depth, bool at_segment_start);
  void compile_class(std::string_view& rest);
  void compile_loop(Op op);
  uint32_t emit(Op op, uint32_t value = 0);
  void point_here(uint32_t instruction);
  bool accepts(const Instruction& instruction, char32_t c) const;
  // The instructions that are alive after reading `text`.
  std::vector<uint32_t> run(std::string_view text) const;

  Dialect dialect_;
  std::string prefix_;  // literal ends, which reject most paths cheaply
  std::string suffix_;
  std::vector<Instruction> program_;
  std::vector<CharClass> classes_;
};

}  // namespace whittle

// The macros of other projects' headers that give their user its line, as a logger's do.
//
// A check is none, since a passing test never sees the line that it would report. Nor is a macro
// that makes up a name, as one that registers a test or an operator does. lang/cpp/line_numbers.h
// does the same for the project's.
#pragma once

#include <list>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace whittle::buildmap {

class LineMacros {
 public:
  void add_header(std::string_view text);
  void merge(LineMacros other);
  std::set<std::string> givers() const;

 private:
  // All the definitions of one name.
  struct Macro {
    std::vector<std::string_view> words;
    std::vector<std::string_view> prefixes;  // it pastes to these, so may name what starts so
    bool makes_name = false;                 // it declares what it pastes, or joins two arguments
  };

  void add_definition(std::string_view text);
  bool hides_line(std::string_view name) const;

  std::list<std::string> definitions_;  // which the views are of
  std::unordered_map<std::string_view, Macro> macros_;
};

}  // namespace whittle::buildmap

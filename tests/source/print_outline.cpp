// Prints a line of JSON for each file named on stdin, for agree_with_ast.py.
#include <iostream>

#include "base/files.h"
#include "base/json.h"
#include "impact/python_readers.h"

int main() try {
  using whittle::source::Entity;
  for (std::string path; std::getline(std::cin, path);) {
    const auto outline =
        whittle::source::outline_of(whittle::source::language_of(path), whittle::read_file(path));
    whittle::OrderedJson definitions = whittle::OrderedJson::array();
    for (const Entity& entity : outline.entities) {
      if (entity.role == Entity::Role::HostFunction || entity.role == Entity::Role::Kernel ||
          entity.role == Entity::Role::Type)
        definitions.push_back(
            {whittle::impact::qualified_name(entity), entity.first_line, entity.last_line});
    }
    std::cout << whittle::dump_json({{"failure", outline.failure},
                                     {"doubts", outline.doubts},
                                     {"definitions", definitions}})
              << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

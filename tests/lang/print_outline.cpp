// Prints a line of JSON for each file named on stdin, for agree_with_ast.py.
#include <iostream>

#include "base/files.h"
#include "base/json.h"
#include "lang/python/readers.h"

int main() try {
  using whittle::lang::python::Entity;
  for (std::string path; std::getline(std::cin, path);) {
    const auto outline =
        whittle::lang::python::IndexedOutline::parse(path, whittle::read_file(path));
    whittle::OrderedJson definitions = whittle::OrderedJson::array();
    for (const Entity& entity : outline.entities) {
      if (entity.role == Entity::Role::Function || entity.role == Entity::Role::Kernel ||
          entity.role == Entity::Role::Class)
        definitions.push_back(
            {whittle::lang::python::qualified_name(entity), entity.first_line, entity.last_line});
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

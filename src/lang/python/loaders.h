// Which modules a piece of Python could load or look into, going by its tokens alone.
//
// A module goes by each path that leads to it from a folder which is no package.
// `from a.b import c` loads a, a/b and perhaps a/b/c, and can use only the last two. The string
// "a.b.c:run" names a/b/c, and f"a.b.{name}" names every module below a/b.
#pragma once

#include <functional>

#include "lang/python/heads.h"

namespace whittle::lang::python {

// The numbers are stored, so they never change.
enum class Access : char {
  Loads = 'l',    // an import runs it
  Imports = 'u',  // and binds it, or some of its names
  Names = 'n',    // a string spells it, so that any of its names may be looked up
};

// The keys of the index under which code that has this access to the module is listed.
Strings keys_of_module(Access access, std::string_view path, const Tree& tree);

// Those of code that spells a file's name or a pattern for it; or else its folder's name, or that
// lies in that folder and uses `__file__`.
Strings keys_of_file(std::string_view path, bool by_folder);

// Of code that loads a module by a name or a path that it is given.
constexpr const char* kLoadsByName = "L";

// Of code that stores into an object or a variable outside it, or calls something for its effect.
constexpr const char* kMayLeaveState = "=";

// True for those of keys_of_module() and keys_of_file().
bool is_key_of_path(std::string_view key);

// Gives such keys for some tokens of the module `path`, and value_key()s for the modules that they
// look into by a computed name.
void find_module_keys(std::string_view path, Code code, Range range,
                      const std::function<void(const std::string&)>& emit);

// True for a string that is a statement of its own.
bool is_docstring(Code code, size_t at);

// True if pytest looks for tests in a file of this name.
bool is_test_file(std::string_view path);

}  // namespace whittle::lang::python

// Who uses each name of a Python module. `collect` stores this for all modules as the name index.
#pragma once

#include <functional>
#include <string>

#include "lang/python/outline.h"

namespace whittle::lang::python {

// How a piece of code uses a name. The numbers are stored, so they never change.
enum class Use : uint8_t {
  Read = 1,         // in a function
  Call = 2,         // likewise
  Launch = 3,       // likewise, as `name[...]`
  Kernel = 4,       // in a function that is compiled, not entered
  Alias = 5,        // binds another name to it, or to a container of it
  Star = 6,         // `from module import *`
  Default = 7,      // keeps it as a default, or in a class
  Base = 8,         // derives a class from it
  Annotation = 9,   // in a signature
  Evaluated = 10,   // in anything else that runs at import
  Documented = 11,  // likewise, beside `__doc__`
  Exists = 12,      // not a use: the key itself is the fact
};

struct Reader {
  std::string_view module;
  std::string name;
  Use use;
};

// The keys of the index. The names that stand in for a mention count as attributes.
std::string global_key(std::string_view path, std::string_view name);
std::string attribute_key(std::string_view name);
// Of `owner.name` where an import binds `owner`, or what it is taken from. With no owner, of the
// mentions that may be any module's, as in code that uses sys.modules.
std::string member_key(std::string_view owner, std::string_view name);
// The other names under which something of this name is imported.
std::string alias_key(std::string_view name);
// What is imported under this name is kept or passed on, or a string ends in the name. If that is a
// module, any variable may then hold it.
std::string escape_key(std::string_view name);
// Of `from module import name`. Modules go by their last name, so that none need be resolved.
std::string from_key(std::string_view path, std::string_view name);
// The name is handed to something that compiles a function.
std::string compiled_key(std::string_view name);
// The name is in a Triton kernel's decorators, as a function that tunes it is.
std::string tuning_key(std::string_view name);
// Some module defines a function or class of this name.
std::string defined_key(std::string_view name);
// The module is passed around as a value.
std::string value_key(std::string_view path);
// Modules that always run this very import. `name` may be "".
std::string import_key(std::string_view module, std::string_view name);

std::string_view stem_of(std::string_view path);

constexpr std::string_view kFindsSubclasses = "(subclasses)";

std::string qualified_name(const Entity& entity);

// The entity as a reader of its own_tokens(): a function, an import as an Alias, or a statement.
Reader reader_of(std::string_view module, const Entity& entity);
// Less the statements in its block, unless it is a function.
std::pair<size_t, size_t> own_tokens(const Entity& entity);

// `name` is the function's qualified name, or the module-level name that the statement binds.
using Emit = std::function<void(const std::string& key, Use use, std::string_view name)>;

// Skips the bodies of the ordinary functions that `wanted` refuses, and unless `all_globals`, the
// bare names that only an edit of this file could change.
void find_readers(std::string_view path, const Outline& outline, bool all_globals,
                  const std::function<bool(const std::string&)>& wanted, const Emit& emit);
// Only the bodies of the ordinary functions that `wanted` takes.
void find_readers_in_bodies(std::string_view path, const Outline& outline,
                            const std::function<bool(const std::string&)>& wanted,
                            const Emit& emit);

}  // namespace whittle::lang::python

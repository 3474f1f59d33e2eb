#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "source/language.h"

namespace whittle::source {

using Names = std::vector<std::string_view>;

// A name that Python code mentions.
struct Mention {
  enum class How : uint8_t { Read, Called, Indexed, Passed };

  std::string_view name;
  bool attribute = false;  // of another object, which may be a module; a string may name one too
  How how = How::Read;
};

// What only a Python entity has.
struct PythonTraits {
  // Running its head can only bind its names, given that its mentions and `terms` resolve.
  bool inert = false;
  bool conditional = false;  // under `if`, `try` and the like
  bool nested = false;       // inside a function
  bool escapes = false;      // a decorator or a metaclass may keep it or read its docstring
  bool derived = false;      // a class whose bases or decorators may act on its fields
  bool triton = false;
  bool lists_exports = false;  // assigns __all__
  bool augments = false;       // `+=`
  bool deletes = false;
  bool dotted_value = false;     // its head looks up an attribute, outside annotations and bases
  bool inert_signature = false;  // it would be inert without its decorators
  bool generator = false;        // calling it does not enter it
  uint64_t signature = 0;        // of a function, whose head is only its name and decorators
  uint64_t docstring = 0;
  std::vector<Mention> head{};
  std::vector<Mention> annotations{};
  std::vector<Mention> body{};
  std::vector<uint64_t> terms{};    // hashes of its head's `a.b` and `a[b]`, which could fail
  std::vector<Names> decorators{};  // the dotted name of each that may do anything
  Names exports{};
  std::string_view declares{};  // the name that it only annotates
  std::string module{};         // of an import, with its leading dots
  std::string_view imported{};  // the name that `from module import` takes
};

// One declaration of a source file, or one statement that Python runs at import.
struct Entity {
  enum class Role : uint8_t {
    Kernel,
    DeviceFunction,
    HostFunction,
    SharedFunction,  // may run on either side
    Prototype,
    Macro,
    Type,
    Constant,  // initialised without running host code
    Variable,
    Import,  // loads a Python module
    Opaque,  // anything else, which may define any name
  };
  // Comments and layout are in neither part. Only a function has a body.
  struct Part {
    uint64_t hash = 0;
    Names words;
  };

  Role role = Role::Opaque;
  Names scope;         // its namespaces, less the anonymous ones
  Names owners;        // what holds it, or the qualifiers of its name
  Names names;         // that it defines
  Names specifiers;    // the words before a function's name
  Names inner_macros;  // defined or undefined inside it, and so for the rest of the file
  Part head;
  Part body;
  int first_line = 0;
  int last_line = 0;

  bool compile_time = false;    // its body can change the meaning of its callers: constexpr, auto
  bool member = false;          // defined inside its class
  bool specialisation = false;  // of a template that may be defined elsewhere
  bool linked = false;          // other objects can refer to it
  bool exported = false;        // a constant that has external linkage in C++ too
  bool initialises = false;     // a class or a template whose static members run code at load
  bool indirect = false;        // can be used without its name: virtual, an operator, `swap`
  bool launches = false;        // starts a kernel
  bool precedes_include = false;
  bool tests_definition = false;  // #ifdef or #ifndef
  // It also uses any name that holds all the pieces of one of these, by `##` or by #include.
  std::vector<Names> pasted;
  PythonTraits python;

  std::string_view name() const { return names.empty() ? "" : names.front(); }
};

struct Outline {
  std::shared_ptr<const std::string> text;  // the names are views of it
  std::string failure;                      // if set, there are no entities
  std::vector<Entity> entities;
  // Hashes of the constructs that the language may refuse or warn of, for all the outliner knows.
  std::vector<uint64_t> doubts{};
};

// The outline of a file of any language. What cannot be outlined has a `failure`.
Outline outline_of(Language language, std::string text);

// Each outliner fills in an outline from its `text`, or throws Error.
void outline_cpp(Outline& outline);
void outline_python(Outline& outline);
// For them: throws Error if a file has too many tokens.
void check_size(size_t tokens);

}  // namespace whittle::source

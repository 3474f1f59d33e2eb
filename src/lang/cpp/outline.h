#pragma once

#include <map>

#include "lang/outline_cache.h"

namespace whittle::lang::cpp {

// One declaration of a source file.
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
  bool bare_symbol = false;     // a function that may have C linkage, here or by a declaration
  bool exported = false;        // a constant that has external linkage in C++ too
  bool initialises = false;     // a class or a template whose static members run code at load
  bool indirect = false;        // can be used without its name: virtual, an operator, `swap`
  bool launches = false;        // starts a kernel
  bool precedes_include = false;
  bool tests_definition = false;  // #ifdef or #ifndef
  // It also uses any name that holds all the pieces of one of these, by `##` or by #include.
  std::vector<Names> pasted;

  std::string_view name() const { return names.empty() ? "" : names.front(); }
};

using Outline = BasicOutline<Entity>;

// Fills it in from its `text`, or throws Error.
void outliner(Outline& outline);

// An outline, with who uses each name too.
class IndexedOutline : public Indexed<Entity> {
 public:
  struct Use {
    const Entity* entity;
    bool in_head;
  };

  // A compiler can include a file of any name.
  static Outline parse(std::string_view path, std::string text);

  explicit IndexedOutline(Outline parsed);

  const std::vector<Use>& uses_of(std::string_view name) const;

  Names initialising;  // templates and classes that run code at load once they are used

 private:
  mutable std::map<std::string, std::vector<Use>, std::less<>> uses_;  // of the names asked for
};

using OutlineCache = BasicOutlineCache<IndexedOutline>;

// A new signature is a removal and an addition.
struct Edit {
  enum class Kind { Body, Removed, Added };
  Kind kind;
  const Entity* entity;
};

std::vector<Edit> edits_between(const Outline& before, const Outline& after);

// By the file's name.
bool is_cpp(std::string_view path);
bool is_other_compiled(std::string_view path);

// In capitals, as macros are by custom.
inline bool looks_like_macro(std::string_view word) {
  return word.size() > 1 && !any(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace whittle::lang::cpp

#pragma once

#include <map>

#include "evidence/build_map.h"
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
  Part linkage;        // with `bare_symbol`: what can decide whether it is exported, and how
  uint64_t lines = 0;  // a hash of each token's line
  int first_line = 0;
  int last_line = 0;

  bool compile_time = false;    // its body can change the meaning of its callers: constexpr, auto
  bool member = false;          // defined inside its class
  bool specialisation = false;  // of a template that may be defined elsewhere
  bool linked = false;          // other objects can refer to it
  bool bare_symbol = false;     // it may have C linkage, or be marked for export
  bool exported = false;        // a constant that has external linkage in C++ too
  bool initialises = false;     // a class or a template whose static members run code at load
  bool indirect = false;        // can be used without its name: virtual, an operator, `swap`
  bool launches = false;        // starts a kernel
  bool odd_attribute = false;   // one that may make it work without a call, or without an entry
  bool denies = false;          // a macro with `if (!a)` or `if (a != b)`, as a check has
  bool precedes_include = false;
  bool tests_definition = false;  // #ifdef or #ifndef
  // It also uses any name that holds all the pieces of one of these, by `##` or by #include.
  std::vector<Names> pasted;
  Names included;  // the last part of each #include's path; "" if a macro gives it

  bool mentions(std::string_view word) const {
    return has(head.words, word) || has(body.words, word);
  }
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

  // A file of another name may be in another language, or embedded as data.
  static Outline parse(std::string_view path, std::string text);

  explicit IndexedOutline(Outline parsed);

  const std::vector<Use>& uses_of(std::string_view name) const;

  // Templates and classes that run code at load once they are used.
  std::vector<const Entity*> initialising;
  std::vector<const Entity*> macros;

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

// The declarations of `before` that are the same, but lie on other lines.
std::vector<const Entity*> moved_between(const Outline& before, const Outline& after);

using evidence::is_cpp;

// In capitals, as macros are by custom.
inline bool looks_like_macro(std::string_view word) {
  return word.size() > 1 && !any(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace whittle::lang::cpp

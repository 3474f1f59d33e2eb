#pragma once

#include "lang/outline_cache.h"

namespace whittle::lang::python {

// A name that Python code mentions.
struct Mention {
  enum class How : uint8_t { Read, Called, Indexed, Passed };

  std::string_view name;
  bool attribute = false;  // of another object, which may be a module; a string may name one too
  How how = How::Read;
  bool in_string = false;
  // Of an attribute: the name before it, and the first of that dotted name; "" after a call or an
  // index. In a function's `from a.b import c as d`, the owner of c is b, and that of d is c.
  std::string_view owner{};
  std::string_view first{};
  bool in_import = false;
  bool is_alias = false;
  bool is_last = true;  // no attribute is taken from it
};

// A function, or one statement that Python runs at import.
struct Entity {
  enum class Role : uint8_t {
    Function,
    Kernel,  // a function that is compiled, not entered
    Class,
    Constant,  // binds a name without running code
    Import,    // loads a module
    Opaque,    // anything else, which may bind any name
  };

  // Comments and layout are in neither part. Only a function has a body.
  struct Part {
    uint64_t hash = 0;
    std::vector<Mention> mentions;
  };

  struct OfFunction {
    uint64_t signature = 0;        // its head is only its name and decorators
    bool inert_signature = false;  // it would be inert without its decorators
    uint8_t suspends = 0;          // as in Statement; if set, calling it does not enter it
    bool triton = false;
  };

  struct OfImport {
    std::string module;     // with its leading dots
    std::string_view name;  // that `from module import` takes
  };

  struct OfStatement {
    bool lists_exports = false;  // assigns __all__
    bool augments = false;       // `+=`
    bool deletes = false;
    Names exports;
    std::string_view declares;  // the name that it only annotates
  };

  Role role = Role::Opaque;
  Names owners;  // the classes and functions around it
  Names names;   // that it binds
  Part head;
  Part body;
  // Indexes of its first token, and of those after its head and after its block.
  uint32_t first_token = 0;
  uint32_t head_end = 0;
  uint32_t end = 0;
  uint32_t compound = 0;  // the same number for all of one `if` or `try` and its like; or 0
  int first_line = 0;
  int last_line = 0;
  uint64_t docstring = 0;
  std::vector<Mention> annotations;
  std::vector<uint64_t> terms;    // hashes of its head's `a.b` and `a[b]`, which could fail
  std::vector<Names> decorators;  // the dotted name of each that may do anything

  // Running its head can only bind its names, given that its mentions and `terms` resolve.
  bool inert = false;
  bool conditional = false;   // under `if`, `try` and the like
  bool clause = false;        // the head of one of those
  bool guarded = false;       // inside a loop; or a `try` or a `with`, which may hide its failure
  bool script = false;        // under `if __name__ == "__main__"`
  bool nested = false;        // inside a function
  bool escapes = false;       // a decorator or a metaclass may keep it or read its docstring
  bool derived = false;       // a class whose bases or decorators may act on its fields
  bool dotted_value = false;  // its head looks up an attribute, outside annotations and bases

  OfFunction function;
  OfImport loads;
  OfStatement statement;

  // Of a class, going by the names of its bases.
  bool is_metaclass() const {
    return any(head.mentions, [](const Mention& base) {
      return base.name == "type" || base.name.ends_with("Meta");
    });
  }
  std::string_view name() const { return names.empty() ? "" : names.front(); }
};

using Outline = BasicOutline<Entity>;

// Fills it in from its `text`, or throws Error.
void outliner(Outline& outline);

// Cuts the text of an outline into its entities' lines, comments and all.
class SourceLines {
 public:
  explicit SourceLines(const Outline& outline) : outline_(outline) {}
  std::string_view of(const Entity& entity);

 private:
  const Outline& outline_;
  std::vector<size_t> starts_;  // of each line, from 1; and then the end
};

struct IndexedOutline : Indexed<Entity> {
  using Indexed::Indexed;
  static Outline parse(std::string_view /*path*/, std::string text) {
    return outline_with(outliner, std::move(text));
  }
};

using OutlineCache = BasicOutlineCache<IndexedOutline>;

struct Edit {
  enum class Kind { Body, Docstring, Signature, Removed, Added };
  Kind kind;
  const Entity* entity;
  const Entity* was = nullptr;  // of a function with a new signature

  bool is_inside_function() const { return kind == Kind::Body || entity->nested; }
};

std::vector<Edit> edits_between(const Outline& before, const Outline& after);

}  // namespace whittle::lang::python

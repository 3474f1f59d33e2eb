#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::source {

using Names = std::vector<std::string_view>;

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
  Names owners;        // the classes that hold it, or the qualifiers of its name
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
  bool indirect = false;        // can be used without its name: virtual, an operator, `swap`
  bool launches = false;        // starts a kernel
  bool precedes_include = false;
  // It also uses any name that holds all the pieces of one of these, by `##` or by #include.
  std::vector<Names> pasted;

  std::string_view name() const { return names.empty() ? "" : names.front(); }
};

struct Outline {
  std::shared_ptr<const std::string> text;  // the names are views of it
  std::string failure;                      // if set, there are no entities
  std::vector<Entity> entities;
};

// Outlines C, C++, CUDA or HIP.
Outline outline_cpp(std::string text);

}  // namespace whittle::source

#include "impact/reach.h"

#include <fmt/core.h>

#include <algorithm>

#include "impact/host.h"
#include "source/words.h"

namespace whittle::impact {
namespace {

using source::Edit;
using source::Entity;
using Role = Entity::Role;

enum class Strength { None, Launch, Device, Meaning };  // Launch: a kernel's body changed

// The headers of these libraries are outside the repository, and test macros that projects set.
bool configures_library(std::string_view macro) {
  const auto prefixes = split(
      "_ NDEBUG AT_ BOOST_ C10_ CCCL_ CK_ CUB_ CUDA_API_ CUTE_ CUTLASS_ EIGEN_ FMT_ HIPCUB_ "
      "PYBIND11_ Py_ ROCPRIM_ THRUST_ TORCH_",
      " ");
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [macro](auto prefix) { return macro.starts_with(prefix); });
}

class Tracer {
 public:
  Tracer(const Unit& unit, const evidence::KernelMap& map,
         const evidence::KernelMap::Object& object)
      : unit_(unit), map_(map), object_(object) {
    for (const IndexedOutline* file : unit)
      initialising_.insert(initialising_.end(), file->initialising.begin(),
                           file->initialising.end());
  }

  Reach run(const std::vector<Edit>& edits) {
    for (const Edit& edit : edits) seed(edit);
    while (!(pending_.empty() && unpasted_.empty()) && !(out_.all_kernels && out_.at_load)) {
      auto& queue = pending_.empty() ? unpasted_ : pending_;
      const std::string_view name = queue.back();
      queue.pop_back();
      &queue == &pending_ ? follow(name, changed_[name]) : follow_unpasted(name);
    }
    return std::move(out_);
  }

 private:
  std::vector<const Entity*> definitions_of(std::string_view name) const {
    std::vector<const Entity*> all;
    for (const IndexedOutline* file : unit_) {
      for (const Entity* entity : file->definitions_of(name)) all.push_back(entity);
    }
    return all;
  }

  // A shared library links with a symbol that nothing defines, and then fails to load.
  bool may_leave_undefined(const Edit& edit) const {
    const Entity& entity = *edit.entity;
    if (!object_.instrumented ||
        (entity.role != Role::HostFunction && entity.role != Role::SharedFunction))
      return false;
    const auto declared = [&](std::string_view name, bool defined_too) {
      const auto all = definitions_of(name);
      const auto prototypes = std::count_if(
          all.begin(), all.end(), [](auto* e) { return e->role == Role::Prototype && e->linked; });
      return prototypes > 0 && (defined_too || static_cast<size_t>(prototypes) == all.size());
    };
    if (edit.kind == Edit::Kind::Removed)
      return entity.linked && (!entity.owners.empty() || declared(entity.name(), true));
    // The other side of the file has the words that were there before.
    const auto sides = definitions_of(entity.name());
    return std::any_of(
        entity.body.words.begin(), entity.body.words.end(), [&](std::string_view word) {
          const bool fresh =
              edit.kind == Edit::Kind::Added ||
              std::any_of(sides.begin(), sides.end(), [&](auto* other) {
                return other->head.hash == entity.head.hash && !has(other->body.words, word);
              });
          return fresh && declared(word, false) &&
                 std::none_of(map_.objects.begin(), map_.objects.end(), [&](auto& other) {
                   return source::is_one_of(word, other.host_names);
                 });
        });
  }

  void seed(const Edit& edit) {
    const Entity& entity = *edit.entity;
    if (entity.role == Role::Prototype && entity.names.empty()) return;  // a static_assert
    out_.relinks = out_.relinks || may_leave_undefined(edit);
    if (edit.kind == Edit::Kind::Added) added_.push_back(&entity);
    if (edit.kind != Edit::Kind::Body) redefined_.insert(entity.name());
    if (entity.names.empty() || entity.role == Role::Opaque) {
      out_.widen(
          fmt::format("line {} is in no declaration that whittle can follow", entity.first_line));
    } else if (entity.role == Role::Macro &&
               (entity.precedes_include || configures_library(entity.name()))) {
      out_.widen(fmt::format("{} may configure a header that is included after it", entity.name()));
    }
    visit(entity, edit.kind != Edit::Kind::Body, Strength::Meaning, "");
  }

  void follow(std::string_view name, Strength strength) {
    for (const IndexedOutline* file : unit_) {
      if (!file->outline.failure.empty()) follow_into_unknown(file->outline, name, strength);
      for (const auto& [entity, in_head] : file->uses_of(name)) {
        if (entity->tests_definition && !redefined_.contains(name)) continue;
        if (strength == Strength::Launch && entity->role == Role::Macro)
          mark(entity->names, strength);
        if (strength == Strength::Launch && !may_launch_on_device(*entity, name)) continue;
        if (entity->pasted.empty() || has(entity->head.words, name) ||
            has(entity->body.words, name))
          out_.used.insert(name);
        visit(*entity, in_head, std::max(strength, Strength::Device), name);
      }
    }
  }

  // A kernel's name is often a variable's too, so a mere mention is not enough.
  bool may_launch_on_device(const Entity& entity, std::string_view name) const {
    if (entity.role != Role::Kernel && role_of(entity) != Role::DeviceFunction) return false;
    const auto launches = [&](std::string_view word) {
      const auto all = definitions_of(word);
      return std::any_of(all.begin(), all.end(), [&](auto* macro) {
        return macro->role == Role::Macro && (macro->launches || word == name);
      });
    };
    return entity.launches ||
           std::any_of(entity.body.words.begin(), entity.body.words.end(), launches);
  }

  void follow_into_unknown(const source::Outline& file, std::string_view name, Strength strength) {
    if (strength == Strength::Launch || (file.text && !contains(*file.text, name))) return;
    out_.all_kernels = true;
    if (strength == Strength::Meaning)
      out_.widen(fmt::format("{} may be used by a file that cannot be outlined", name));
  }

  // Sees through a macro such as `#define DEVICE_INLINE __device__ __forceinline__`.
  Role role_of(const Entity& entity) const {
    if (entity.role != Role::HostFunction && entity.role != Role::SharedFunction)
      return entity.role;
    Role role = entity.role;
    for (const std::string_view word : entity.specifiers) {
      size_t macros = 0;
      size_t device_only = 0;
      for (const Entity* macro : definitions_of(word)) {
        if (macro->role != Role::Macro) continue;
        ++macros;
        const source::Names& words = macro->head.words;
        role = Role::SharedFunction;
        if (has(words, "__device__") && !has(words, "__host__")) ++device_only;
      }
      if (macros > 0 && macros == device_only && !has(entity.specifiers, "__host__"))
        return Role::DeviceFunction;
    }
    return role;
  }

  void mark(const source::Names& names, Strength strength) {
    for (const std::string_view name : names) {
      Strength& known = changed_[name];
      if (known >= strength) continue;
      known = strength;
      pending_.push_back(name);
      if (strength == Strength::Launch) continue;
      out_.type_arguments.insert(name);
      out_.spread = true;
    }
  }

  // Another library's template can pick up a specialisation without anything here naming it.
  void check_specialisation(const Entity& entity, Strength strength) {
    if (!entity.specialisation) return;
    const auto all = definitions_of(entity.owners.empty() ? entity.name() : entity.owners.front());
    if (std::any_of(all.begin(), all.end(), [](auto* other) { return !other->specialisation; }))
      return;
    out_.all_kernels = true;
    if (strength == Strength::Meaning)
      out_.widen(fmt::format("{} specialises a template from elsewhere", entity.name()));
  }

  // True if the function, a prototype of it, or a macro in either has one of these words.
  bool is_declared_with(const Entity& entity, std::string_view words) const {
    const auto holds = [words](const Entity* other) {
      return std::any_of(other->head.words.begin(), other->head.words.end(),
                         [words](auto word) { return source::is_one_of(word, words); });
    };
    for (const Entity* namesake : definitions_of(entity.name())) {
      if (holds(namesake)) return true;
      for (const std::string_view word : namesake->head.words) {
        for (const Entity* macro : source::looks_like_macro(word) || word.starts_with('_')
                                       ? definitions_of(word)
                                       : std::vector<const Entity*>()) {
          if (macro->role == Role::Macro && holds(macro)) return true;
        }
      }
    }
    return false;
  }

  void visit_host_function(const Entity& entity, std::string_view cause) {
    if (!out_.host_functions.emplace(&entity, cause).second || !object_.instrumented) return;
    const std::string_view name = name_in_symbol(entity);
    const auto namesakes = definitions_of(entity.name());
    const bool renamed = std::any_of(namesakes.begin(), namesakes.end(),
                                     [](auto* other) { return other->role == Role::Macro; });
    if (name.empty() || renamed ||
        is_declared_with(
            entity,
            "no_instrument_function __no_instrument_function__ naked ifunc asm __asm__ "
            "constructor destructor")) {
      out_.at_load = true;
    } else if (!source::is_one_of(name, object_.host_names) && !has(added_, &entity)) {
      // It is not compiled, goes by another name, or is inlined without a trace.
      out_.at_load = out_.at_load || (entity.linked && !has(entity.specifiers, "constexpr"));
      if (entity.role != Role::HostFunction ||
          is_declared_with(entity, "always_inline __always_inline__")) {
        mark({name}, Strength::Meaning);
      } else {
        unpasted_.push_back(name);
      }
    }
  }

  // Visits only what spells the name out, since a piece such as `x##2` fits too many names.
  void follow_unpasted(std::string_view name) {
    for (const IndexedOutline* file : unit_) {
      for (const auto& [entity, in_head] : file->uses_of(name)) {
        if (in_head || has(entity->body.words, name))
          visit(*entity, in_head, Strength::Meaning, name);
      }
    }
  }

  void visit_function(const Entity& entity, bool in_head, Strength strength,
                      std::string_view cause) {
    const Role role = role_of(entity);
    const bool meaning = strength == Strength::Meaning;
    if (role == Role::Kernel) {
      out_.kernels.emplace(&entity, cause);
      mark(entity.names, Strength::Launch);
    } else if (role != Role::HostFunction) {
      // Whoever calls a member got hold of its class first.
      if (!entity.member) mark(entity.names, Strength::Device);
      mark(entity.owners, Strength::Device);
      if (entity.linked) out_.linked.insert(entity.name());
      if (entity.indirect) out_.all_kernels = true;
      check_specialisation(entity, Strength::Device);
    }
    if (role == Role::HostFunction || role == Role::SharedFunction) {
      out_.type_arguments.insert(entity.name());  // its lambdas and local classes bear its name
      if (entity.name() == "operator")
        out_.type_arguments.insert(entity.owners.begin(), entity.owners.end());
      if (meaning) visit_host_function(entity, cause);
    }
    if (!meaning ||
        !(in_head || entity.compile_time ||
          (role != Role::HostFunction && is_declared_with(entity, "constexpr consteval"))))
      return;
    mark(entity.member || entity.name() == "operator" ? entity.owners : entity.names,
         Strength::Meaning);
    check_specialisation(entity, strength);
    if (entity.indirect)
      out_.widen(fmt::format("{} can be used without being named", entity.name()));
  }

  // True for a host constant that other objects may read.
  bool is_exported(const Entity& constant) const {
    const source::Names& words = constant.head.words;
    if (!constant.linked || has(words, "__device__") || has(words, "__constant__") ||
        has(words, "__shared__"))
      return false;
    const auto all = definitions_of(constant.name());
    return constant.exported || object_.source.ends_with(".c") ||
           std::any_of(all.begin(), all.end(),
                       [](auto* other) { return has(other->head.words, "extern"); });
  }

  void visit(const Entity& entity, bool in_head, Strength strength, std::string_view cause) {
    const bool meaning = strength == Strength::Meaning;
    if (meaning && entity.role != Role::Macro) {
      redefined_.insert(entity.inner_macros.begin(), entity.inner_macros.end());
      mark(entity.inner_macros, strength);
    }
    for (const std::string_view name : initialising_) {
      if (meaning && (has(entity.head.words, name) || has(entity.body.words, name)))
        out_.at_load = true;
    }
    switch (entity.role) {
      case Role::Kernel:
      case Role::DeviceFunction:
      case Role::HostFunction:
      case Role::SharedFunction:
        visit_function(entity, in_head, strength, cause);
        return;
      case Role::Prototype:
        mark(entity.names, strength);  // its default arguments run in the caller
        return;
      case Role::Opaque:
        out_.all_kernels = true;
        if (meaning)
          out_.widen(
              fmt::format("{} is used outside any declaration that whittle can follow", cause));
        return;
      case Role::Variable:
      case Role::Constant:
        if (entity.linked &&
            (has(entity.head.words, "__device__") || has(entity.head.words, "__constant__")))
          out_.linked.insert(entity.name());
        if (meaning && (entity.role == Role::Variable || is_exported(entity))) out_.at_load = true;
        // It holds the address of device code, which any kernel may be handed.
        if (!meaning && !entity.compile_time) out_.all_kernels = true;
        break;
      case Role::Type:
        if (entity.indirect) out_.all_kernels = true;
        break;
      case Role::Macro:
      case Role::Import:
        break;
    }
    check_specialisation(entity, strength);
    mark(entity.names, strength);
  }

  const Unit& unit_;
  const evidence::KernelMap& map_;
  const evidence::KernelMap::Object& object_;
  std::map<std::string_view, Strength> changed_;
  std::vector<std::string_view> pending_;
  source::Names initialising_;
  std::vector<std::string_view> unpasted_;
  std::vector<const Entity*> added_;
  std::set<std::string_view> redefined_;  // macros that may be defined in other places than before
  Reach out_;
};

}  // namespace

void Reach::widen(std::string why) {
  all_kernels = at_load = true;
  if (widened.empty()) widened = std::move(why);
}

Reach trace(const Unit& unit, const std::vector<source::Edit>& edits,
            const evidence::KernelMap& map, const evidence::KernelMap::Object& object) {
  return Tracer(unit, map, object).run(edits);
}

}  // namespace whittle::impact

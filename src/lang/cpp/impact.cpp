#include "lang/cpp/impact.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/cpp/host.h"
#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {
namespace {

using Role = Entity::Role;

enum class Strength { None, Launch, Device, Meaning };  // Launch: a kernel's body changed

class Tracer : UnitQueries {
 public:
  Tracer(const Unit& unit, const evidence::BuildMap& map, const evidence::BuildMap::Object& object,
         bool inlining = false)
      : UnitQueries(unit, map, object), inlining_(inlining), initialising_(initialising()) {}

  CppImpact run(const std::vector<Edit>& edits) {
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
  void seed(const Edit& edit) {
    const Entity& entity = *edit.entity;
    if (entity.role == Role::Prototype && entity.names.empty()) return;  // a static_assert
    out_.relinks = out_.relinks || may_leave_undefined(edit);
    if (edit.kind == Edit::Kind::Added) added_.push_back(&entity);
    if (edit.kind != Edit::Kind::Body) redefined_.insert(entity.name());
    if (entity.names.empty() || entity.role == Role::Opaque) {
      out_.widen(
          {kOpaqueDeclaration,
           fmt::format("line {} is in no declaration that whittle can follow", entity.first_line)});
    } else if (entity.role == Role::Macro && entity.precedes_include) {
      out_.widen(
          {kConfiguringMacro,
           fmt::format("{} may configure a header that is included after it", entity.name())});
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
        if (entity->pasted.empty() || entity->mentions(name)) out_.used.insert(name);
        visit(*entity, in_head, std::max(strength, Strength::Device), name);
      }
    }
  }

  void follow_into_unknown(const Outline& file, std::string_view name, Strength strength) {
    if (strength == Strength::Launch || (file.text && !contains(*file.text, name))) return;
    out_.all_kernels = true;
    if (strength == Strength::Meaning)
      out_.widen(
          {kNotOutlined, fmt::format("{} may be used by a file that cannot be parsed", name)});
  }

  void mark(const Names& names, Strength strength) {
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
    if (any(all, [](auto* other) { return !other->specialisation; })) return;
    out_.all_kernels = true;
    if (strength == Strength::Meaning)
      out_.widen(
          {kUnnamedUse, fmt::format("{} specialises a template from elsewhere", entity.name())});
  }

  void visit_host_function(const Entity& entity, std::string_view cause) {
    if (!out_.host_functions.emplace(&entity, cause).second || !(object_.instrumented || inlining_))
      return;
    const std::string_view name = name_in_symbol(entity);
    const auto namesakes = definitions_of(entity.name());
    const bool renamed = any(namesakes, [](auto* other) { return other->role == Role::Macro; });
    if (name.empty() || renamed || acts_unentered(entity)) {
      out_.at_load = true;
    } else if (inlining_) {
      follow_into_callers(entity, name);
    } else if (!is_one_of(name, object_.host_names) && !has(added_, &entity)) {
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

  // A function with no symbol of its name may have one of another, as a macro would give it.
  void follow_into_callers(const Entity& entity, std::string_view name) {
    const bool unnamed = !is_one_of(name, object_.host_names) && !has(added_, &entity);
    const bool may_vanish = !entity.linked || entity.member ||
                            any(Names{"inline", "constexpr", "template"},
                                [&](auto word) { return has(entity.head.words, word); });
    if ((unnamed && (!may_vanish || looks_like_macro(name))) ||
        (entity.indirect && entity.owners.empty()))
      out_.at_load = true;
    mark(entity.owners,
         Strength::Meaning);  // a member is also called by loops, casts and other members
    mark(entity.names, Strength::Meaning);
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
      out_.widen({kUnnamedUse, fmt::format("{} can be used without being named", entity.name())});
  }

  // A macro such as `API` decides whether a symbol can be looked up.
  bool may_change_export(const Entity& entity, std::string_view cause) const {
    if (!has(entity.linkage.words, cause) ||
        !any(definitions_of(cause), [](auto* other) { return other->role == Role::Macro; }))
      return false;
    const auto words = expand(entity.linkage.words);
    return !words.contains("__global__") && !words.contains("__device__");
  }

  void visit(const Entity& entity, bool in_head, Strength strength, std::string_view cause) {
    const bool meaning = strength == Strength::Meaning;
    if (meaning && entity.role != Role::Macro) {
      redefined_.insert(entity.inner_macros.begin(), entity.inner_macros.end());
      mark(entity.inner_macros, strength);
    }
    const auto initialises = [&](std::string_view word) { return initialising_.contains(word); };
    if (meaning && !initialising_.empty() &&
        (any(entity.head.words, initialises) || any(entity.body.words, initialises)))
      out_.at_load = true;
    if (meaning && may_change_export(entity, cause)) out_.at_load = true;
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
              {kOpaqueDeclaration,
               fmt::format("{} is used outside any declaration that whittle can follow", cause)});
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
        // A macro that only pastes is taken to use every name, which says nothing of this one.
        if (!(cause.empty() || entity.mentions(cause)) || !may_configure(entity)) break;
        out_.all_kernels = true;
        if (meaning)
          out_.widen({kConfiguringMacro,
                      fmt::format("a header from elsewhere may read {}", entity.name())});
        break;
    }
    check_specialisation(entity, strength);
    mark(entity.names, strength);
  }

  std::map<std::string_view, Strength> changed_;
  std::vector<std::string_view> pending_;
  bool inlining_;
  std::set<std::string_view> initialising_;
  std::vector<std::string_view> unpasted_;
  std::vector<const Entity*> added_;
  std::set<std::string_view> redefined_;  // macros that may be defined in other places than before
  CppImpact out_;
};

}  // namespace

Names full_name(const Entity& entity) {
  Names parts = entity.scope;
  parts.insert(parts.end(), entity.owners.begin(), entity.owners.end());
  parts.push_back(entity.name());
  return parts;
}

std::string spelt(const Names& parts) { return join(Strings(parts.begin(), parts.end()), "::"); }

std::string with_cause(std::string detail, std::string_view cause) {
  return cause.empty() ? std::move(detail) : fmt::format("{}, which uses {}", detail, cause);
}

void CppImpact::widen(Widening widening) {
  all_kernels = at_load = true;
  if (widened.code.empty()) widened = std::move(widening);
}

CppImpact trace_inlining(const Unit& unit, const std::vector<Edit>& edits,
                         const evidence::BuildMap& map, const evidence::BuildMap::Object& object) {
  return Tracer(unit, map, object, true).run(edits);
}

CppImpact trace(const Unit& unit, const std::vector<Edit>& edits, const evidence::BuildMap& map,
                const evidence::BuildMap::Object& object) {
  return Tracer(unit, map, object).run(edits);
}

}  // namespace whittle::lang::cpp

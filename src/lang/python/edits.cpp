// A function's body matters to whoever entered it. Anything else runs at import. If it may raise
// it starts every importing step, and its effect decides which of their tests run.
#include "lang/python/edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lang/python/imports.h"
#include "lang/python/scope.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using Role = Entity::Role;

bool is_dunder(std::string_view name) { return name.starts_with("__") && name.ends_with("__"); }

class ModuleAnalysis {
 public:
  ModuleAnalysis(const Reach::Setting& setting, const IndexedOutline& before, OutlineCache& after,
                 Reach& reach, const std::string& path)
      : index_(setting.index),
        imports_(setting, after, reach, path),
        before_(before),
        after_(after.get(path)),
        reach_(reach),
        path_(path) {}

  void run(const std::vector<Edit>& edits) {
    // The most telling reasons come first.
    for (const auto& [kind, entity, was] : edits) {
      const Reach::Needing reader(reach_,
                                  kind == Edit::Kind::Docstring ? evidence::kReadDocstring : "");
      if (entity->role == Role::Function) reach_.function(qualified_name(*entity));
    }
    for (const auto& [kind, entity, was] : edits) {
      if (entity->role == Role::Kernel && kind != Edit::Kind::Docstring) kernel(*entity);
    }
    for (const uint64_t doubt : after_.outline.doubts) {
      if (!has(before_.outline.doubts, doubt))
        reach_.may_raise(kDoubtfulSyntax,
                         "it has a new construct that Python may refuse or warn of");
    }
    for (const auto& [kind, entity, was] : edits) {
      if (reach_.done()) return;
      // Judging an edit may take a few passes over the module.
      if (kind != Edit::Kind::Body)
        Budget::spend(100 * (before_.outline.entities.size() + after_.outline.entities.size()));
      if (kind == Edit::Kind::Docstring) {
        docstring(*entity);
      } else if (kind == Edit::Kind::Signature) {
        signature(*was, *entity);
      } else if (kind == Edit::Kind::Body || entity->nested) {
        reach_.users_of(compiled_key(entity->name()),
                        fmt::format(", which may compile {}", entity->name()));
        if (!entity->nested) reach_.tunes(entity->name());
      } else {
        head(*entity, kind == Edit::Kind::Added);
      }
    }
  }

 private:
  void widen(std::string_view code, const Entity& entity, std::string_view why) {
    reach_.widen(code, fmt::format("line {} {}", entity.first_line, why));
  }

  void may_raise(std::string_view code, const Entity& entity, std::string_view why) {
    reach_.may_raise(code, fmt::format("line {} {}", entity.first_line, why));
  }

  // The entity's head runs anew, and may raise. Returns the names that it binds.
  Names acts(std::string_view code, const Entity& entity, std::string_view why, bool added = true) {
    may_raise(code, entity, why);
    return reach_.acts(entity, added);
  }

  // The function is not what it was to its decorators or its callers.
  void alter(const Entity& function) {
    if (function.owners.empty()) {
      reach_.follow(function.name(), Depth::Altered);
    } else {
      member(function, after_, false);
    }
  }

  void kernel(const Entity& entity) {
    const auto& decorators = entity.decorators;
    const bool numbas = any(entity.head.mentions, [](auto& m) {
      return names_compiler(m.name) && m.how == Mention::How::Called;
    });
    if (!entity.function.triton && (numbas || decorators.size() > 1))
      widen(kActsAtImport, entity, "may be compiled at import");
    reach_.kernel(qualified_name(entity), entity.function.triton);
  }

  bool has_foreign_decorator(const Entity& entity) {
    const auto is_own = [&](const Names& decorator) {
      const auto roots = after_.definitions_of(decorator.front());
      return !roots.empty() && std::all_of(roots.begin(), roots.end(), [&](const Entity* root) {
        const std::string& module = root->loads.module;
        if (module.empty())
          return root->role != Role::Constant && root->role != Role::Opaque &&
                 decorator.size() == 1;
        return !index_().recorded_imports().resolve(path_, module).empty() &&
               !index_().readers(defined_key(decorator.back())).empty();
      });
    };
    return !std::all_of(entity.decorators.begin(), entity.decorators.end(), is_own);
  }

  void signature(const Entity& was, const Entity& is) {
    reach_.examined(qualified_name(is));
    const bool differs = was.function.signature != is.function.signature;
    if (differs && !(was.function.inert_signature && is.function.inert_signature &&
                     resolves(before_, after_, is))) {
      acts(kActsAtImport, is, "has a default or an annotation that may fail or act at import");
      reach_.acts(was, false);
    }
    const bool foreign = !reach_.done() && has_foreign_decorator(is);
    if (foreign)
      acts(kForeignDecorator, is, "has a decorator from elsewhere, which may check its signature");
    const bool inspected = foreign || reach_.is_inspected(is, kReadsSignatures);
    if (inspected) reach_.acts(is, true);
    if (!is.decorators.empty()) {
      const Reach::Needing steps_only(reach_, Reach::kNoTest);
      reach_.users_of(attribute_key(kReadsSignatures), ", which reads signatures");
    }
    if (!differs && !inspected && was.function.suspends == 0) return;
    // Whoever used a plain function's signature has entered it, got a TypeError, or read it.
    const bool plain =
        is.decorators.empty() && was.function.suspends == 0 && is.function.suspends == 0;
    const Reach::Needing failed_call(reach_, plain ? evidence::kRaisedTypeError : "");
    alter(is);
  }

  void docstring(const Entity& entity) {
    const bool foreign = has_foreign_decorator(entity);
    if (foreign)
      acts(kForeignDecorator, entity,
           "has a decorator from elsewhere, which may use its docstring");
    const bool inspected = reach_.is_inspected(entity, kReadsDocstrings);
    if (inspected) reach_.acts(entity, true);
    if (reach_.has_tests() && entity.role != Role::Constant) {
      const Reach::Needing reader(reach_, inspected ? "" : evidence::kReadDocstring);
      reach_.follow(entity.owners.empty() ? entity.name() : entity.owners.front(), Depth::Altered);
    }
    const Reach::Needing steps_only(reach_, entity.role == Role::Constant ? "" : Reach::kNoTest);
    reach_.users_of(attribute_key(kReadsDocstrings), ", which reads docstrings");
    if (entity.role == Role::Constant) {
      // Every module has a __doc__, so only this one's own uses and the readers above count.
      if (mentions_global(after_.outline, "__doc__"))
        widen(kSpecialName, entity, "is a docstring that the module uses");
    } else {
      reach_.follow(entity.name(), Depth::Docstring);
      if (!entity.owners.empty()) reach_.follow(entity.owners.front(), Depth::Docstring);
    }
  }

  void exports() {
    if (std::exchange(exports_compared_, true)) return;
    const auto was = exports_of(before_);
    const auto is = exports_of(after_);
    if (!was || !is)
      return reach_.widen(kSpecialName, "its __all__ is not a plain list on both sides");
    for (const std::string_view name : *was) {
      if (!has(*is, name)) reach_.follow(name, Depth::Gone);
    }
    for (const std::string_view name : *is) {
      if (has(*was, name)) continue;
      if (!always_binds(after_, name))
        reach_.may_raise(kUnresolvedName, fmt::format("it exports {}, which it may lack", name));
      reach_.follow(name, Depth::Rebound);
    }
    reach_.users_of(attribute_key("__all__"), ", which reads __all__");
    reach_.users_of(global_key(path_, "__all__"), ", which reads __all__");
  }

  void global(const Entity& entity, std::string_view name) {
    if (is_dunder(name)) {
      const std::string why = fmt::format("binds {}, which Python or a tool may use", name);
      if (!is_one_of(name, "__author__ __copyright__ __license__ __version__ __version_info__"))
        return widen(kSpecialName, entity, why);
      may_raise(kSpecialName, entity, why);
    }
    const bool existed = always_binds(before_, name);
    const bool gone = !always_binds(after_, name) || (existed && moved(before_, after_, name));
    if (gone && is_exported(after_, name))
      may_raise(kUnresolvedName, entity, "may leave a name in __all__ unbound");
    const bool used =
        reach_.follow(name, gone ? Depth::Gone : Depth::Rebound, !entity.loads.module.empty());
    if (!used && !before_.definitions_of(name).empty() &&
        (entity.role == Role::Constant || entity.role == Role::Opaque) &&
        entity.loads.module.empty() && !is_dunder(name) && !entity.script && !reach_.is_collected())
      widen(kUsedElsewhere, entity,
            fmt::format("changes {}, which only code from elsewhere can be using", name));
  }

  void member(const Entity& entity, const IndexedOutline& side, bool added) {
    const std::string_view name = entity.name();
    const bool field = entity.role != Role::Function && entity.role != Role::Kernel;
    const std::vector<const Entity*> owners = classes_around(side, entity);
    const bool derived = any(owners, [](const Entity* owner) { return owner->derived; });
    const bool escapes = any(owners, [](const Entity* owner) { return owner->escapes; });
    if (escapes)
      may_raise(kClassShape, entity, "is in a class that a decorator or metaclass is given");
    // A dataclass, an enumeration and the like refuse some special methods, or call them at once.
    const bool special = added && derived && is_dunder(name) &&
                         !before_.definitions_of(entity.owners.front()).empty() &&
                         !is_one_of(name,
                                    "__bool__ __call__ __contains__ __enter__ __exit__ "
                                    "__getitem__ __iter__ __len__ __repr__ __str__");
    if (special || (field && (derived || is_dunder(name))) ||
        is_one_of(name, "__init_subclass__ __class_getitem__ __set_name__ __mro_entries__") ||
        class_body_uses(after_, entity, derived)) {
      may_raise(kClassShape, entity, "may change how a class is made");
    }
    // A recording says which tests go by this name, and pytest takes any other for a new one.
    if (!field && name.starts_with("test") && reach_.is_collected())
      return may_raise(kClassShape, entity, "may add a test");
    for (const Entity* owner : owners) {
      if (escapes || derived) reach_.acts(*owner, &side == &after_);
    }
    if (is_one_of(name, "__init_subclass__ __set_name__ __mro_entries__ __prepare__") ||
        (derived && is_one_of(name, "__new__ __init__") &&
         any(owners, [](const Entity* owner) { return owner->is_metaclass(); })))
      widen(kClassShape, entity, "runs whenever another class is made");
    const bool used = reach_.follow(entity.owners.front(), Depth::Altered);
    if ((derived || escapes) && !used && !reach_.is_collected())
      widen(kUsedElsewhere, entity, "is in a class that only code from elsewhere can be using");
    subclass(entity.owners.front(), side);
  }

  void subclass(std::string_view name, const IndexedOutline& side) {
    for (const Entity* entity : side.definitions_of(name)) {
      if (entity->role == Role::Class && !entity->head.mentions.empty())
        reach_.users_of(attribute_key(kFindsSubclasses),
                        fmt::format(", which may find the subclass {}", name));
    }
  }

  void head(const Entity& entity, bool added) {
    const IndexedOutline& side = added ? after_ : before_;
    if (!entity.loads.module.empty()) imports_.judge(entity, added);
    if (entity.role == Role::Import) return;
    const std::string_view why = "may do more at import than bind a name";
    if (!entity.inert && (!entity.loads.module.empty() || entity.statement.lists_exports))
      return widen(kActsAtImport, entity, why);
    const Names bound = entity.inert ? entity.names : acts(kActsAtImport, entity, why, added);
    if (reach_.done()) return;
    if (entity.statement.lists_exports) return exports();
    if (entity.name() == "__doc__") return docstring(entity);
    if (added && !resolves(before_, after_, entity))
      acts(kUnresolvedName, entity, "uses a name that may not resolve at import");
    if (reach_.done()) return;
    if (!entity.owners.empty()) {
      const auto namesakes = after_.definitions_of(entity.name());
      if (!any(namesakes, [&](auto* other) { return other->owners == entity.owners; }))
        reach_.member_gone(entity.name());
      return member(entity, side, added);
    }
    for (const std::string_view name : bound) global(entity, name);
    if (entity.role == Role::Class) subclass(entity.name(), side);
  }

  const Reach::Index& index_;
  ImportEdits imports_;
  const IndexedOutline& before_;
  const IndexedOutline& after_;
  Reach& reach_;
  const std::string& path_;
  bool exports_compared_ = false;
};

}  // namespace

void judge_edits(const Reach::Setting& setting, const IndexedOutline& before, OutlineCache& after,
                 const std::string& path, const std::vector<Edit>& edits, Reach& reach) {
  ModuleAnalysis(setting, before, after, reach, path).run(edits);
}

}  // namespace whittle::lang::python

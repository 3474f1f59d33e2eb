// Says what each kind of edit changes. A function's body matters to whoever entered it. Anything
// else runs at import: if it may raise, it starts every importing step, and the names that it binds
// or writes to decide which of their tests run.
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
  ModuleAnalysis(const Impact::Setting& setting, const IndexedOutline& before, OutlineCache& after,
                 Impact& impact, const std::string& path)
      : setting_(setting),
        index_(setting.index),
        imports_(setting, after, impact, path),
        before_(before),
        after_(after.get(path)),
        impact_(impact),
        path_(path) {}

  void run(const std::vector<Edit>& edits) {
    // The most telling reasons come first.
    for (const auto& [kind, entity, was] : edits) {
      const Impact::RequireTrait reader(
          impact_, kind == Edit::Kind::Docstring ? evidence::kReadDocstring : "");
      if (entity->role == Role::Function) impact_.function(qualified_name(*entity));
    }
    for (const auto& [kind, entity, was] : edits) {
      if (entity->role == Role::Kernel && kind != Edit::Kind::Docstring) kernel(*entity);
    }
    for (const uint64_t doubt : after_.outline.doubts) {
      if (!has(before_.outline.doubts, doubt))
        impact_.may_raise(kDoubtfulSyntax,
                          "it has a new construct that Python may refuse or warn of");
    }
    for (const auto& [kind, entity, was] : edits) {
      if (impact_.done()) return;
      // Judging an edit may take a few passes over the module.
      if (kind != Edit::Kind::Body)
        Budget::spend(100 * (before_.outline.entities.size() + after_.outline.entities.size()));
      if (kind == Edit::Kind::Docstring) {
        docstring(*entity);
      } else if (kind == Edit::Kind::Signature) {
        signature(*was, *entity);
      } else if (kind == Edit::Kind::Body || entity->nested) {
        impact_.users_of(compiled_key(entity->name()),
                         fmt::format(", which may compile {}", entity->name()));
        if (!entity->nested) impact_.tunes(entity->name());
      } else {
        head(*entity, kind == Edit::Kind::Added);
      }
    }
  }

 private:
  void widen(std::string_view code, const Entity& entity, std::string_view why) {
    impact_.widen(code, fmt::format("line {} {}", entity.first_line, why));
  }

  void may_raise(std::string_view code, const Entity& entity, std::string_view why) {
    impact_.may_raise(code, fmt::format("line {} {}", entity.first_line, why));
  }

  // The entity's head runs anew, and may raise. Returns the names that it binds.
  Names acts(std::string_view code, const Entity& entity, std::string_view why, bool added = true) {
    may_raise(code, entity, why);
    return impact_.acts(entity, added);
  }

  // The function is not what it was to its decorators or its callers.
  void alter(const Entity& function) {
    if (function.owners.empty()) {
      impact_.follow(function.name(), Depth::Altered);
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
    impact_.kernel(qualified_name(entity), entity.function.triton);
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

  void examined(const Entity& function) {
    const std::string name = qualified_name(function);
    impact_.users(evidence::Fact::SignatureRead, name, "examined the signature of " + name);
    impact_.if_inspected(function, evidence::kReadSignature);
  }

  void signature(const Entity& was, const Entity& is) {
    examined(is);
    if (was.function.suspends != is.function.suspends)
      impact_.users(evidence::Fact::SignatureRead, qualified_name(is).append(evidence::kOnlyKind),
                    "asked what kind of function " + qualified_name(is) + " is");
    const bool differs = was.function.signature != is.function.signature;
    if (differs && !(was.function.inert_signature && is.function.inert_signature &&
                     resolves(before_, after_, is))) {
      for (const std::string_view name :
           acts(kActsAtImport, is,
                "has a default or an annotation that may fail or act at import")) {
        if (name != is.name()) global(is, name);
      }
    }
    if (!impact_.done() && has_foreign_decorator(is))
      may_raise(kForeignDecorator, is,
                "has a decorator from elsewhere, which may check its signature");
    if (!is.decorators.empty()) {
      const Impact::RequireTrait steps_only(impact_, Impact::kNoTest);
      impact_.users_of(attribute_key(kReadsSignatures), ", which reads signatures");
    }
    if (!differs && was.function.suspends == 0) return;
    // Whoever used a plain function's signature has entered it, got a TypeError, or read it.
    const bool plain =
        is.role == Role::Function && (was.function.suspends | is.function.suspends) == 0;
    {
      const Impact::RequireTrait failed_call(impact_, plain ? evidence::kRaisedTypeError : "");
      alter(is);
    }
    const Impact::RequireTrait reader(impact_, evidence::kReadSignature);
    if (is.owners.empty()) return alter(is);
    impact_.method_readers(is.name());
  }

  // Each annotation becomes a string, or stops being one.
  void postponed_annotations(const Entity& entity) {
    may_raise(kActsAtImport, entity, "changes when annotations are evaluated");
    for (const Entity& other : after_.outline.entities) {
      if (impact_.done()) return;
      if (other.nested || !other.owners.empty()) {
        if (!other.nested && other.role == Role::Function) examined(other);
        continue;
      }
      if (other.role != Role::Class && other.role != Role::Function && other.role != Role::Kernel)
        continue;
      examined(other);
      // The standard library's readers, such as dataclasses, leave no trait.
      const bool read = other.role == Role::Kernel || (other.derived && has_fields(other));
      const Impact::RequireTrait reader(impact_, read ? "" : evidence::kReadSignature);
      impact_.follow(other.name(), Depth::Altered);
    }
  }

  bool has_fields(const Entity& owner) const {
    return any(after_.outline.entities, [&](const Entity& member) {
      return !member.nested && !member.owners.empty() && member.owners.front() == owner.name() &&
             member.role != Role::Function;
    });
  }

  void documented(const Entity& entity) {
    const std::string name = qualified_name(entity);
    impact_.users(evidence::Fact::DocstringRead, name, "read the docstring of " + name);
  }

  void docstring(const Entity& entity) {
    if (has_foreign_decorator(entity))
      may_raise(kForeignDecorator, entity,
                "has a decorator from elsewhere, which may use its docstring");
    documented(entity);
    impact_.if_inspected(entity, evidence::kReadDocstring);
    if (impact_.has_tests() && entity.role != Role::Constant) {
      const Impact::RequireTrait reader(impact_, evidence::kReadDocstring);
      impact_.follow(entity.owners.empty() ? entity.name() : entity.owners.front(), Depth::Altered);
    }
    const Impact::RequireTrait steps_only(impact_,
                                          entity.role == Role::Constant ? "" : Impact::kNoTest);
    impact_.users_of(attribute_key(kReadsDocstrings), ", which reads docstrings");
    impact_.unfiled_users(kReadsDocstrings, "read docstrings");
    if (entity.role == Role::Constant) {
      // Every module has a __doc__, so only this one's own uses and the readers above count.
      if (mentions_global(after_.outline, "__doc__"))
        widen(kSpecialName, entity, "is a docstring that the module uses");
    } else {
      impact_.follow(entity.name(), Depth::Docstring);
      if (!entity.owners.empty()) impact_.follow(entity.owners.front(), Depth::Docstring);
    }
  }

  // Only `import *` goes by __all__, so with no such import it matters only who reads the list.
  void any_export() {
    const std::string why = "its __all__ is not a plain list on both sides";
    if (impact_.is_imported_whole()) return impact_.widen(kSpecialName, why);
    impact_.may_raise(kSpecialName, why);
    impact_.follow("__all__", Depth::Rebound);
  }

  void exports() {
    if (std::exchange(exports_compared_, true)) return;
    const auto was = exports_of(before_);
    const auto is = exports_of(after_);
    impact_.users_of(attribute_key("__all__"), ", which reads __all__");
    impact_.users_of(global_key(path_, "__all__"), ", which reads __all__");
    if (!was || !is) return any_export();
    for (const std::string_view name : *was) {
      if (!has(*is, name)) impact_.follow(name, Depth::Gone);
    }
    for (const std::string_view name : *is) {
      if (has(*was, name)) continue;
      if (!always_binds(after_, name))
        impact_.may_raise(kUnresolvedName, fmt::format("it exports {}, which it may lack", name));
      impact_.follow(name, Depth::Rebound);
    }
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
    impact_.follow(name, gone ? Depth::Gone : Depth::Rebound, !entity.loads.module.empty());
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
    if (!field && name.starts_with("test") && impact_.is_collected())
      return may_raise(kClassShape, entity, "may add a test");
    if (is_one_of(name, "__init_subclass__ __set_name__ __mro_entries__ __prepare__") ||
        (derived && is_one_of(name, "__new__ __init__") &&
         any(owners, [](const Entity* owner) { return owner->is_metaclass(); })))
      widen(kClassShape, entity, "runs whenever another class is made");
    if (name == "__subclasshook__")
      widen(kClassShape, entity, "decides what is an instance of the class's bases too");
    const bool used = impact_.follow(entity.owners.front(), Depth::Altered);
    Resolver& resolver = &side == &after_ ? setting_.after : setting_.before;
    const auto may_keep = [&](const std::string& library) {
      return !is_listed(library, setting_.options.pure);
    };
    if ((derived || escapes) && !used && !impact_.is_collected() &&
        any(resolver.lineage(path_, entity.owners.front()).foreign, may_keep))
      widen(kUsedElsewhere, entity, "is in a class that only code from elsewhere can be using");
    impact_.family(entity.owners.front());
  }

  void head(const Entity& entity, bool added) {
    const IndexedOutline& side = added ? after_ : before_;
    if (entity.loads.module == "__future__" && entity.name() == "annotations")
      return postponed_annotations(entity);
    if (entity.role == Role::Function || entity.role == Role::Class) documented(entity);
    if (!entity.loads.module.empty()) imports_.judge(entity, added);
    if (!added && !(entity.loads.module.empty() && entity.head.mentions.empty()))
      impact_.may_be_repaired(path_);
    if (entity.role == Role::Import) return;
    const std::string_view why = "may do more at import than bind a name";
    if (!entity.inert && !entity.loads.module.empty()) return widen(kActsAtImport, entity, why);
    const Names bound = entity.inert ? entity.names : acts(kActsAtImport, entity, why, added);
    if (impact_.done()) return;
    if (entity.statement.lists_exports) return exports();
    if (entity.name() == "__doc__") return docstring(entity);
    if (added && !resolves(before_, after_, entity))
      acts(kUnresolvedName, entity, "uses a name that may not resolve at import");
    if (impact_.done()) return;
    if (!entity.owners.empty()) {
      const auto namesakes = after_.definitions_of(entity.name());
      if (!any(namesakes, [&](auto* other) { return other->owners == entity.owners; }))
        impact_.member_gone(entity.name());
      return member(entity, side, added);
    }
    for (const std::string_view name : bound) global(entity, name);
    if (entity.role == Role::Class) impact_.family(entity.name());
  }

  const Impact::Setting& setting_;
  const Impact::Index& index_;
  ImportEdits imports_;
  const IndexedOutline& before_;
  const IndexedOutline& after_;
  Impact& impact_;
  const std::string& path_;
  bool exports_compared_ = false;
};

}  // namespace

void judge_edits(const Impact::Setting& setting, const IndexedOutline& before, OutlineCache& after,
                 const std::string& path, const std::vector<Edit>& edits, Impact& impact) {
  ModuleAnalysis(setting, before, after, impact, path).run(edits);
}

}  // namespace whittle::lang::python

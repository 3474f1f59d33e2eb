// A function's body matters to whoever entered it. Anything else runs at import, and matters to
// every importer unless it can be shown to do nothing but bind a name.
#include "lang/python/language.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/path.h"
#include "git/lines.h"
#include "lang/python/imports.h"
#include "lang/python/outline.h"
#include "lang/python/scope.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using Role = Entity::Role;

bool is_dunder(std::string_view name) { return name.starts_with("__") && name.ends_with("__"); }

class ModuleAnalysis {
 public:
  ModuleAnalysis(const Reach::Index& index, const IndexedOutline& before, OutlineCache& after,
                 Reach& reach, const std::string& path)
      : index_(index),
        imports_(index, after, reach, path),
        before_(before),
        after_(after.get(path)),
        reach_(reach),
        path_(path) {}

  void run(const std::vector<Edit>& edits) {
    // The most telling reasons come first.
    for (const auto& [kind, entity, was] : edits) {
      if (entity->role == Role::Function) reach_.function(qualified_name(*entity));
    }
    for (const auto& [kind, entity, was] : edits) {
      if (entity->role == Role::Kernel && kind != Edit::Kind::Docstring) kernel(*entity);
    }
    for (const uint64_t doubt : after_.outline.doubts) {
      if (!has(before_.outline.doubts, doubt))
        reach_.widen(kDoubtfulSyntax, "it has a new construct that Python may refuse or warn of");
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
      } else {
        head(*entity, kind == Edit::Kind::Added);
      }
    }
  }

 private:
  void widen(std::string_view code, const Entity& entity, std::string_view why) {
    reach_.widen(code, fmt::format("line {} {}", entity.first_line, why));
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
    if (was.function.signature != is.function.signature &&
        !(was.function.inert_signature && is.function.inert_signature &&
          resolves(before_, after_, is)))
      return widen(kActsAtImport, is,
                   "has a default or an annotation that may fail or act at import");
    if (has_foreign_decorator(is))
      return widen(kForeignDecorator, is,
                   "has a decorator from elsewhere, which may check its signature");
    if (!is.decorators.empty())
      reach_.users_of(attribute_key(kReadsSignatures), ", which reads signatures");
    if (was.function.signature == is.function.signature && was.function.suspends == 0) return;
    if (is.owners.empty()) {
      reach_.follow(is.name(), Depth::Altered);
    } else {
      member(is, after_, false);
    }
  }

  void docstring(const Entity& entity) {
    if (has_foreign_decorator(entity))
      widen(kForeignDecorator, entity,
            "has a decorator from elsewhere, which may use its docstring");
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
        reach_.widen(kUnresolvedName, fmt::format("it exports {}, which it may lack", name));
      reach_.follow(name, Depth::Rebound);
    }
    reach_.users_of(attribute_key("__all__"), ", which reads __all__");
    reach_.users_of(global_key(path_, "__all__"), ", which reads __all__");
  }

  void global(const Entity& entity, std::string_view name) {
    if (is_dunder(name))
      return widen(kSpecialName, entity,
                   fmt::format("binds {}, which Python or a tool may use", name));
    const bool existed = always_binds(before_, name);
    const bool gone = !always_binds(after_, name) || (existed && moved(before_, after_, name));
    if (gone && is_exported(after_, name))
      widen(kUnresolvedName, entity, "may leave a name in __all__ unbound");
    const bool used = reach_.follow(name, gone ? Depth::Gone : Depth::Rebound);
    if (!used && !before_.definitions_of(name).empty() && entity.role == Role::Constant &&
        entity.loads.module.empty())
      widen(kUsedElsewhere, entity,
            fmt::format("changes {}, which only code from elsewhere can be using", name));
  }

  void member(const Entity& entity, const IndexedOutline& side, bool added) {
    const std::string_view name = entity.name();
    const bool field = entity.role == Role::Constant || entity.role == Role::Class;
    bool derived = false;
    for (const Entity* owner : classes_around(side, entity)) {
      if (owner->escapes)
        return widen(kClassShape, entity, "is in a class that a decorator or metaclass is given");
      derived = derived || owner->derived;
    }
    // A dataclass, an enumeration and the like refuse some special methods, or call them at once.
    const bool special = added && derived && is_dunder(name) &&
                         !before_.definitions_of(entity.owners.front()).empty() &&
                         !is_one_of(name,
                                    "__bool__ __call__ __contains__ __enter__ __exit__ "
                                    "__getitem__ __iter__ __len__ __repr__ __str__");
    if (special || (field && (derived || is_dunder(name))) ||
        is_one_of(name, "__init_subclass__ __class_getitem__ __set_name__ __mro_entries__") ||
        class_body_uses(after_, entity, derived)) {
      return widen(kClassShape, entity, "may change how a class is made");
    }
    const bool used = reach_.follow(entity.owners.front(), Depth::Altered);
    if (derived && !used)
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
    if (!entity.inert)
      return widen(kActsAtImport, entity, "may do more at import than bind a name");
    if (entity.statement.lists_exports) return exports();
    if (entity.name() == "__doc__") return docstring(entity);
    if (added && !resolves(before_, after_, entity))
      return widen(kUnresolvedName, entity, "uses a name that may not resolve at import");
    if (!entity.owners.empty()) {
      const auto namesakes = after_.definitions_of(entity.name());
      if (!any(namesakes, [&](auto* other) { return other->owners == entity.owners; }))
        reach_.member_gone(entity.name());
      return member(entity, side, added);
    }
    for (const std::string_view name : entity.names) global(entity, name);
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

void add_impact(const evidence::Evidence& evidence, const Reach::Index& index, OutlineCache& before,
                OutlineCache& after, const Options& options, FileImpact& file) {
  const std::string& path = file.change.path;
  Touch importers{.fact = evidence::Fact::Imported,
                  .subject = path,
                  .detail = "imported it",
                  .widening = kWholeFile};
  const bool both_sides =
      file.change.before == EntryKind::File && file.change.after == EntryKind::File;
  // To pack a module or report its coverage is to parse it, and no more.
  const auto touch_handlers = [&](bool still_parses) {
    file.touches.push_back({.fact = still_parses ? evidence::Fact::Handled : evidence::Fact::Read,
                            .subject = path,
                            .detail = "packed or measured it",
                            .recordings = evidence.facts.who(evidence::Fact::Handled, path)});
  };
  if (!both_sides || options.whole_files) {
    touch_handlers(false);
    return file.touches.push_back(importers);
  }
  const IndexedOutline& old_side = before.get(path);
  const Outline& new_side = after.get(path).outline;
  if (options.hunks && old_side.outline.text && new_side.text)
    file.lines = git::changed_lines(*old_side.outline.text, *new_side.text);
  touch_handlers(new_side.failure.empty() && new_side.doubts == old_side.outline.doubts);
  Reach reach(evidence, index, new_side, options.exhaustive, file);
  if (const std::string& failure =
          new_side.failure.empty() ? old_side.outline.failure : new_side.failure;
      !failure.empty())
    return reach.widen(kNotOutlined, "it cannot be outlined: " + failure);
  const std::vector<Edit> edits = edits_between(old_side.outline, new_side);
  ModuleAnalysis(index, old_side, after, reach, path).run(edits);
  if (edits.empty()) return;
  importers.detail += ", and its recording cannot tell which functions it runs now";
  importers.widening = kPythonByFile;
  importers.unless_covered = evidence::kPythonFunctions;
  file.touches.push_back(importers);
}

Nature nature(std::string_view path) {
  return lower(extension_of(path)) == ".py" ? Nature::Module : Nature::Data;
}

void compare(const Comparison& comparison, std::vector<FileImpact>& files) {
  auto& before = comparison.before.cache<OutlineCache>();
  auto& after = comparison.after.cache<OutlineCache>();
  const Options& options = comparison.options;
  Strings paths;
  Strings edited;
  for (const FileImpact& file : files) {
    const Change& change = file.change;
    paths.push_back(change.path);
    if (change.before == EntryKind::File && change.after == EntryKind::File &&
        !options.whole_files && nature(change.path) == Nature::Module)
      edited.push_back(change.path);
  }
  before.prepare(edited);
  after.prepare(edited);
  std::optional<NameIndex> names;
  const Reach::Index index = [&]() -> NameIndex& {
    return names ? *names
                 : names.emplace(comparison.evidence, options.drifted(), before, paths, after);
  };
  for (FileImpact& file : files) {
    if (nature(file.change.path) == Nature::Module || file.change.hides_files())
      add_impact(comparison.evidence, index, before, after, options, file);
  }
}

void index_names(const Tree& tree, const Strings& paths, evidence::Draft& draft) {
  draft.names = build_name_index(tree, paths, draft.facts);
}

}  // namespace

const Language kLanguage{nature, compare, index_names};

}  // namespace whittle::lang::python

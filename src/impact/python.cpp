// A function's body matters to whoever entered it. Anything else runs at import, and matters to
// every importer unless it can be shown to do nothing but bind a name.
#include "impact/python.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "impact/python_scope.h"
#include "source/edits.h"
#include "source/words.h"

namespace whittle::impact {
namespace {

using source::Edit;
using source::Entity;
using Role = Entity::Role;

bool is_dunder(std::string_view name) { return name.starts_with("__") && name.ends_with("__"); }

// Loading these does nothing that other code can come to rely on.
bool is_quiet_module(std::string_view module) {
  return source::is_one_of(
      module,
      "abc argparse ast base64 bisect collections collections.abc contextlib copy csv dataclasses "
      "datetime enum fractions functools gc glob hashlib heapq inspect io itertools json math "
      "numbers operator os pathlib pickle queue random re shutil statistics string struct "
      "subprocess sys tempfile textwrap threading time traceback types typing typing_extensions "
      "uuid warnings weakref");
}

class ModuleAnalysis {
 public:
  ModuleAnalysis(const PythonReach::Index& index, const IndexedOutline& before, OutlineCache& after,
                 PythonReach& reach, const std::string& path)
      : index_(index),
        trees_after_(after),
        before_(before),
        after_(after.get(path)),
        reach_(reach),
        path_(path) {}

  void run(const std::vector<Edit>& edits) {
    // The most telling reasons come first.
    for (const auto& [kind, entity, was] : edits) {
      if (entity->role == Role::HostFunction) reach_.function(qualified_name(*entity));
    }
    for (const auto& [kind, entity, was] : edits) {
      if (entity->role == Role::Kernel && kind != Edit::Kind::Docstring) kernel(*entity);
    }
    for (const uint64_t doubt : after_.outline.doubts) {
      if (!has(before_.outline.doubts, doubt))
        reach_.widen("it has a new construct that Python may refuse or warn of");
    }
    for (const auto& [kind, entity, was] : edits) {
      if (reach_.done()) return;
      if (kind == Edit::Kind::Docstring) {
        docstring(*entity);
      } else if (kind == Edit::Kind::Signature) {
        signature(*was, *entity);
      } else if (kind == Edit::Kind::Body || entity->python.nested) {
        reach_.users_of(compiled_key(entity->name()),
                        fmt::format(", which may compile {}", entity->name()));
      } else {
        head(*entity, kind == Edit::Kind::Added);
      }
    }
  }

 private:
  void widen(const Entity& entity, std::string_view why) {
    reach_.widen(fmt::format("line {} {}", entity.first_line, why));
  }

  void kernel(const Entity& entity) {
    const source::Names& decorators = entity.python.decorators;
    const bool numbas =
        std::any_of(entity.python.head.begin(), entity.python.head.end(), [](auto& m) {
          return source::names_compiler(m.name) && m.how == source::Mention::How::Called;
        });
    if (!entity.python.triton && (numbas || decorators.size() > 1))
      widen(entity, "may be compiled at import");
    reach_.kernel(qualified_name(entity), entity.python.triton);
  }

  bool has_foreign_decorator(const Entity& entity) {
    const source::Names& decorators = entity.python.decorators;
    return std::any_of(decorators.begin(), decorators.end(), [&](std::string_view decorator) {
      return index_().readers(defined_key(decorator)).empty();
    });
  }

  void signature(const Entity& was, const Entity& is) {
    reach_.examined(qualified_name(is));
    if (was.python.signature != is.python.signature &&
        !(was.python.inert_signature && is.python.inert_signature && resolves(before_, after_, is)))
      return widen(is, "has a default or an annotation that may fail or act at import");
    if (has_foreign_decorator(is))
      return widen(is, "has a decorator from elsewhere, which may check its signature");
    if (!is.python.decorators.empty())
      reach_.users_of(attribute_key(source::kReadsSignatures), ", which reads signatures");
    if (was.python.signature == is.python.signature && !was.python.generator) return;
    if (is.owners.empty()) {
      reach_.follow(is.name(), Depth::Altered);
    } else {
      member(is, after_);
    }
  }

  void docstring(const Entity& entity) {
    if (has_foreign_decorator(entity))
      widen(entity, "has a decorator from elsewhere, which may use its docstring");
    reach_.users_of(attribute_key(source::kReadsDocstrings), ", which reads docstrings");
    if (entity.role == Role::Constant) {
      // Every module has a __doc__, so only this one's own uses and the readers above count.
      if (mentions_global(after_.outline, "__doc__"))
        widen(entity, "is a docstring that the module uses");
    } else {
      reach_.follow(entity.name(), Depth::Docstring);
      if (!entity.owners.empty()) reach_.follow(entity.owners.front(), Depth::Docstring);
    }
  }

  void load(const Entity& entity, bool added) {
    const std::string& module = entity.python.module;
    if (!added) {
      const bool quiet =
          is_quiet_module(module) && index_().imports().resolve(path_, module).empty();
      if (!quiet) widen(entity, "no longer loads " + module + " there");
    } else if (entity.python.conditional) {
      widen(entity, "is a conditional import");
    } else {
      require_module(entity, module);
    }
  }

  void require_module(const Entity& entity, const std::string& module) {
    const ImportGraph& graph = index_().imports();
    if (graph.is_circular(path_, module)) widen(entity, "may be a circular import");
    reach_.require_loaded(graph.absolute(path_, module));
  }

  // The name of a new `from module import name` must exist by the time that it runs.
  void require_name(const Entity& entity) {
    const std::string& module = entity.python.module;
    const std::string_view name = entity.python.imported;
    const ImportGraph& graph = index_().imports();
    const Strings files = graph.resolve(path_, module);
    const bool exists = files.empty()
                            ? !index_().readers(import_key(module, name)).empty()
                            : std::all_of(files.begin(), files.end(), [&](const std::string& file) {
                                return always_binds(trees_after_.get(file), name);
                              });
    if (!exists) return require_module(entity, submodule(module, name));
    if (graph.is_circular(path_, module)) widen(entity, "may be a circular import");
  }

  void exports() {
    if (std::exchange(exports_compared_, true)) return;
    const auto was = exports_of(before_);
    const auto is = exports_of(after_);
    if (!was || !is) return reach_.widen("its __all__ is not a plain list on both sides");
    for (const std::string_view name : *was) {
      if (!has(*is, name)) reach_.follow(name, Depth::Gone);
    }
    for (const std::string_view name : *is) {
      if (has(*was, name)) continue;
      if (!always_binds(after_, name))
        reach_.widen(fmt::format("it exports {}, which it may lack", name));
      reach_.follow(name, Depth::Rebound);
    }
    reach_.users_of(attribute_key("__all__"), ", which reads __all__");
    reach_.users_of(global_key(path_, "__all__"), ", which reads __all__");
  }

  void global(const Entity& entity, std::string_view name) {
    if (is_dunder(name))
      return widen(entity, fmt::format("binds {}, which Python or a tool may use", name));
    const bool existed = always_binds(before_, name);
    const bool gone = !always_binds(after_, name) || (existed && moved(before_, after_, name));
    if (gone && is_exported(after_, name)) widen(entity, "may leave a name in __all__ unbound");
    const bool used = reach_.follow(name, gone ? Depth::Gone : Depth::Rebound);
    if (!used && !before_.definitions_of(name).empty() && entity.role == Role::Constant &&
        entity.python.module.empty())
      widen(entity, fmt::format("changes {}, which only code from elsewhere can be using", name));
  }

  void member(const Entity& entity, const IndexedOutline& side) {
    const std::string_view name = entity.name();
    const bool field = entity.role == Role::Constant || entity.role == Role::Type;
    bool derived = false;
    for (const Entity* owner : classes_around(side, entity)) {
      if (owner->python.escapes)
        return widen(entity, "is in a class that a decorator or metaclass is given");
      derived = derived || owner->python.derived;
    }
    if ((field && (derived || is_dunder(name))) ||
        source::is_one_of(name,
                          "__init_subclass__ __class_getitem__ __set_name__ __mro_entries__") ||
        class_body_uses(after_, entity, derived)) {
      return widen(entity, "may change how a class is made");
    }
    const bool used = reach_.follow(entity.owners.front(), Depth::Altered);
    if (derived && !used) widen(entity, "is in a class that only code from elsewhere can be using");
    subclass(entity.owners.front(), side);
  }

  void subclass(std::string_view name, const IndexedOutline& side) {
    for (const Entity* entity : side.definitions_of(name)) {
      if (entity->role == Role::Type && !entity->python.head.empty())
        reach_.users_of(attribute_key(kFindsSubclasses),
                        fmt::format(", which may find the subclass {}", name));
    }
  }

  void head(const Entity& entity, bool added) {
    const IndexedOutline& side = added ? after_ : before_;
    if (entity.role == Role::Import) return load(entity, added);
    if (!entity.python.inert) return widen(entity, "may do more at import than bind a name");
    if (entity.python.lists_exports) return exports();
    if (entity.name() == "__doc__") return docstring(entity);
    if (added && !entity.python.imported.empty()) {
      entity.python.conditional ? widen(entity, "is a conditional import") : require_name(entity);
    }
    if (added && !resolves(before_, after_, entity))
      return widen(entity, "uses a name that may not resolve at import");
    if (!entity.owners.empty()) return member(entity, side);
    for (const std::string_view name : entity.names) global(entity, name);
    if (entity.role == Role::Type) subclass(entity.name(), side);
  }

  const PythonReach::Index& index_;
  OutlineCache& trees_after_;
  const IndexedOutline& before_;
  const IndexedOutline& after_;
  PythonReach& reach_;
  const std::string& path_;
  bool exports_compared_ = false;
};

}  // namespace

void add_python_impact(const evidence::Evidence& evidence, const PythonReach::Index& index,
                       OutlineCache& before, OutlineCache& after, const Options& options,
                       FileImpact& file) {
  const std::string& path = file.change.path;
  Touch importers{.fact = evidence::Fact::Imported, .subject = path, .detail = "imported it"};
  const bool both_sides =
      file.change.before == EntryKind::File && file.change.after == EntryKind::File;
  if (!both_sides || options.whole_files) return file.touches.push_back(importers);
  const IndexedOutline& old_side = before.get(path);
  const source::Outline& new_side = after.get(path).outline;
  if (options.hunks && old_side.outline.text && new_side.text)
    file.lines = git::changed_lines(*old_side.outline.text, *new_side.text);
  PythonReach reach(evidence, index, new_side, options.exhaustive, file);
  if (const std::string& failure =
          new_side.failure.empty() ? old_side.outline.failure : new_side.failure;
      !failure.empty())
    return reach.widen("it cannot be outlined: " + failure);
  const std::vector<Edit> edits = source::edits_between(old_side.outline, new_side);
  ModuleAnalysis(index, old_side, after, reach, path).run(edits);
  if (edits.empty()) return;
  importers.detail += ", and its recording cannot tell which functions it runs now";
  importers.unless_covered = evidence::kPythonFunctions;
  file.touches.push_back(importers);
}

}  // namespace whittle::impact

#include "lang/python/imports.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "lang/python/scope.h"
#include "lang/python/standard.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

// They always load, and do nothing that other code can come to rely on.
constexpr std::string_view kQuietModules =
    "abc argparse ast base64 bisect collections collections.abc contextlib copy csv dataclasses "
    "datetime enum fractions functools gc glob hashlib heapq inspect io itertools json logging "
    "math "
    "numbers operator os pathlib pickle queue random re shutil statistics string struct "
    "subprocess sys tempfile textwrap threading time traceback types typing uuid warnings weakref";

constexpr std::string_view kStandardNames =
    "abc.ABC abc.abstractmethod collections.Counter collections.OrderedDict "
    "collections.defaultdict "
    "collections.deque collections.abc.Callable collections.abc.Iterable collections.abc.Iterator "
    "collections.abc.Mapping collections.abc.Sequence contextlib.contextmanager "
    "dataclasses.dataclass dataclasses.field enum.Enum functools.lru_cache functools.partial "
    "itertools.chain pathlib.Path typing.Any typing.Callable typing.Dict typing.List "
    "typing.Literal "
    "typing.Optional typing.Sequence typing.TYPE_CHECKING typing.Tuple typing.Union typing.cast";

// The module that the entity loads, if that may be one that the statement has not loaded already.
std::string loaded_by(Resolver& side, const std::string& importer, const Entity& entity) {
  if (entity.role == Entity::Role::Import) return entity.loads.module;
  const std::string inner = submodule(entity.loads.module, entity.loads.name);
  return !entity.loads.name.empty() && !side.files_of(importer, inner).empty() ? inner : "";
}

bool changes_nothing(const Impact::Setting& setting, const std::string& module) {
  return is_standard(module) || is_one_of(module, "pytest __future__") ||
         is_listed(module, setting.options.pure);
}

}  // namespace

Strings load_effect(const Impact::Setting& setting, Impact& impact, const std::string& importer,
                    const Entity& entity) {
  const std::string module = loaded_by(setting.after, importer, entity);
  if (module.empty()) return {};
  Strings files = setting.after.files_of(importer, module);
  if (files.empty() && module.find_first_not_of('.') != std::string::npos &&
      !changes_nothing(setting, module))
    impact.widen(kNewImport,
                 fmt::format("line {} of {} may load {} for the first time", entity.first_line,
                             importer, module),
                 impact.who(evidence::Fact::ModuleLoaded, module));
  std::erase_if(files, [&](const std::string& file) { return impact.all_imported(file); });
  return files;
}

void ImportEdits::may_raise(const Entity& entity, const std::string& why) {
  impact_.may_raise(kNewImport, fmt::format("line {} {}", entity.first_line, why));
}

bool ImportEdits::is_quiet(const std::string& module) {
  return is_one_of(module, kQuietModules) && !after_.tree().exists(module + ".py") &&
         !after_.tree().exists(join_path(parent_of(path_), module + ".py"));
}

// That some process of a step loaded it is not enough: that may be later, or on another path.
bool ImportEdits::is_loaded_anyway(const std::string& module) {
  const ImportGraph& graph = index_().recorded_imports();
  if (!closure_) closure_ = graph.closure(path_);
  const auto in_closure = [&](std::string_view path) { return closure_->contains(path); };
  if (const Strings files = graph.resolve(path_, module); !files.empty())
    return std::all_of(files.begin(), files.end(), in_closure);
  const std::vector<Reader> importers = index_().readers(import_key(module, ""));
  return !module.starts_with('.') &&
         any(importers, [&](const Reader& reader) { return in_closure(reader.module); });
}

void ImportEdits::require_module(const Entity& entity, const std::string& module) {
  if (is_quiet(module)) return;
  if (!is_loaded_anyway(module))
    return may_raise(entity, "may load " + module + " where it was not loaded before");
  if (precedes_set_up(after_.get(path_), entity))
    return may_raise(entity, "may load " + module + " too early");
  const ImportGraph& graph = index_().imports();
  if (graph.is_circular(path_, module)) return may_raise(entity, "may be a circular import");
  impact_.require_loaded(graph.absolute(path_, module));
}

// The name of a new `from module import name` must exist by the time that it runs.
void ImportEdits::require_name(const Entity& entity) {
  const std::string& module = entity.loads.module;
  const std::string_view name = entity.loads.name;
  if (is_one_of(submodule(module, name), kStandardNames) && is_quiet(module)) return;
  const ImportGraph& graph = index_().imports();
  const Strings files = graph.resolve(path_, module);
  const auto binds = [&](const std::string& file) {
    // A package above this module may be only partly run.
    const bool above = name_of(file) == "__init__.py" && is_below(path_, parent_of(file));
    return !above && always_binds(after_.get(file), name);
  };
  const bool exists = files.empty() ? !index_().readers(import_key(module, name)).empty()
                                    : std::all_of(files.begin(), files.end(), binds);
  if (!exists) return require_module(entity, submodule(module, name));
  if (graph.is_circular(path_, module)) may_raise(entity, "may be a circular import");
}

void ImportEdits::judge_failure(const Entity& entity, bool added) {
  const bool loads = entity.role == Entity::Role::Import;
  if (!loads && (entity.loads.name.empty() || entity.loads.name == "*")) return;
  if (added) {
    if (entity.conditional) return may_raise(entity, "is a conditional import");
    return loads ? require_module(entity, entity.loads.module) : require_name(entity);
  }
  if (is_quiet(entity.loads.module) && (loads || entity.loads.module != "logging")) return;
  const std::string module =
      loads ? entity.loads.module : submodule(entity.loads.module, entity.loads.name);
  const ImportGraph& graph = index_().recorded_imports();
  if (loads || !graph.resolve(path_, module).empty() ||
      impact_.is_module(graph.absolute(path_, module)))
    impact_.may_raise(kRemovedImport,
                      fmt::format("line {} no longer loads {} there", entity.first_line, module));
}

void ImportEdits::judge_new_load(const Entity& entity) {
  const std::string module = loaded_by(setting_.after, path_, entity);
  if (module.empty()) return;
  if (!changes_nothing(setting_, module) && impact_.who(evidence::Fact::SetsUp, path_).any() &&
      precedes_set_up(after_.get(path_), entity))
    return impact_.widen(kNewImport,
                         fmt::format("line {} may load {} too early", entity.first_line, module));
  for (const std::string& file : load_effect(setting_, impact_, path_, entity)) impact_.loads(file);
}

bool ImportEdits::still_imports(const std::string& module, const std::string& wanted,
                                const Strings& files) {
  return any(after_.get(module).outline.entities, [&](const Entity& other) {
    if (other.loads.module.empty() || other.conditional) return false;
    const std::string loaded = loaded_by(setting_.after, module, other);
    return !loaded.empty() &&
           (files.empty() ? loaded == wanted : setting_.after.files_of(module, loaded) == files);
  });
}

bool ImportEdits::was_used(const Entity& import) {
  const Outline& outline = setting_.before.outline(path_).outline;
  return any(outline.entities, [&](const Entity& binding) {
    return binding.first_token == import.first_token && !binding.names.empty() &&
           mentions_global(outline, binding.name());
  });
}

// What the module did when it loaded is lost, unless another of the process loads it too.
void ImportEdits::judge_lost_load(const Entity& entity) {
  const std::string module = loaded_by(setting_.before, path_, entity);
  const Strings files = setting_.before.files_of(path_, module);
  if (module.empty()) return;
  if (still_imports(path_, module, files)) {
    // It has moved, and so may have what it adds to a list.
    for (const std::string& file : files) impact_.unloads(file);
    return;
  }
  if (const size_t dot = module.rfind('.'); files.empty() && dot != std::string::npos && dot > 0) {
    // Another module may rely on it as an attribute of its package.
    const std::string_view package = std::string_view(module).substr(0, dot);
    impact_.users_of(member_key(package.substr(package.rfind('.') + 1), module.substr(dot + 1)),
                     ", which uses " + module);
  }
  if (files.empty() && changes_nothing(setting_, module)) return;
  // A package is loaded before any of its modules.
  if (files.size() == 1 && name_of(files[0]) == "__init__.py" &&
      is_below(path_, parent_of(files[0])))
    return;
  const std::string absolute = index_().recorded_imports().absolute(path_, module);
  for (const std::string& spelling :
       {module, absolute, absolute.substr(std::min(absolute.rfind('.'), absolute.size()))}) {
    for (const Reader& other : index_().readers(import_key(spelling, ""))) {
      const std::string path(other.module);
      if (impact_.all_imported(path) && still_imports(path, module, files)) return;
    }
  }
  // A library's module that was imported for its names is taken to have no other effect, if the
  // library itself is still loaded.
  const std::string package = absolute.substr(0, absolute.find('.'));
  const auto keeps_package = [&](const Reader& other) {
    const std::string path(other.module);
    return impact_.all_imported(path) && still_imports(path, package, {});
  };
  if (!files.empty() || (package != absolute && was_used(entity) &&
                         any(index_().readers(import_key(package, "")), keeps_package))) {
    for (const std::string& file : files) impact_.unloads(file);
    // It is no longer an attribute of its package.
    const std::string last = absolute.substr(absolute.rfind('.') + 1);
    return impact_.users_of(attribute_key(last), ", which may use the module " + last);
  }
  impact_.widen(kRemovedImport, fmt::format("line {} may have been the last to load {}",
                                            entity.first_line, module));
}

void ImportEdits::judge(const Entity& entity, bool added) {
  judge_failure(entity, added);
  if (!impact_.has_tests() || impact_.done() || entity.script) return;
  if (entity.guarded) impact_.acts(entity, added);
  added ? judge_new_load(entity) : judge_lost_load(entity);
}

}  // namespace whittle::lang::python

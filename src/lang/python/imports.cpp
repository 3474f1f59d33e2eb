#include "lang/python/imports.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "lang/python/scope.h"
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

}  // namespace

void ImportEdits::widen(const Entity& entity, const std::string& why) {
  reach_.widen(kNewImport, fmt::format("line {} {}", entity.first_line, why));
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
    return widen(entity, "may load " + module + " where it was not loaded before");
  if (precedes_set_up(after_.get(path_), entity))
    return widen(entity, "may load " + module + " too early");
  const ImportGraph& graph = index_().imports();
  if (graph.is_circular(path_, module)) return widen(entity, "may be a circular import");
  reach_.require_loaded(graph.absolute(path_, module));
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
  if (graph.is_circular(path_, module)) widen(entity, "may be a circular import");
}

void ImportEdits::judge(const Entity& entity, bool added) {
  const bool loads = entity.role == Entity::Role::Import;
  if (!loads && (entity.loads.name.empty() || entity.loads.name == "*")) return;
  if (added) {
    if (entity.conditional) return widen(entity, "is a conditional import");
    return loads ? require_module(entity, entity.loads.module) : require_name(entity);
  }
  if (is_quiet(entity.loads.module) && (loads || entity.loads.module != "logging")) return;
  const std::string module =
      loads ? entity.loads.module : submodule(entity.loads.module, entity.loads.name);
  const ImportGraph& graph = index_().recorded_imports();
  if (loads || !graph.resolve(path_, module).empty() ||
      reach_.is_module(graph.absolute(path_, module)))
    reach_.widen(kRemovedImport,
                 fmt::format("line {} no longer loads {} there", entity.first_line, module));
}

}  // namespace whittle::lang::python

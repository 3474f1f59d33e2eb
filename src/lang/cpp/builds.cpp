// A recording holds symbols and binaries, while a change edits text. This file turns the one into
// the other, for each object of a map that was built from the changed file.
//
// sq() changes in math.cuh, which the map lists for norm.o and add.o. Each object is traced with
// its own headers (impact.h). In norm.o the edit reaches the kernel `norm`, so the touches are
// launches of its symbols, such as _Z4normPf. In add.o nothing mentions sq(), so its kernels are
// left alone. Had the file been a generator's input, or an object opaque, all of that object would
// count as changed.
#include "lang/cpp/builds.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/budget.h"
#include "base/path.h"
#include "evidence/kernel_name.h"
#include "git/lines.h"
#include "lang/cpp/archives.h"
#include "lang/cpp/impact.h"
#include "lang/cpp/line_numbers.h"

namespace whittle::lang::cpp {
namespace {

using evidence::BuildMap;
using evidence::Fact;
using Role = Entity::Role;

// The two sides of the changed file.
struct Sides {
  const IndexedOutline* before = nullptr;
  const IndexedOutline* after = nullptr;
  std::vector<Edit> edits;
  std::vector<const Entity*> moved;
  Widening failure;
};

void read_sides(OutlineCache& before, OutlineCache& after, const Options& options, FileImpact& file,
                Sides& sides) {
  if (options.whole_files) {
    sides.failure = {kWholeFile, "--whole-files was given"};
    return;
  }
  const Change& change = file.change;
  if (change.before != EntryKind::File || change.after != EntryKind::File) {
    sides.failure = {kWholeFile, "it is not an ordinary file on both sides"};
    return;
  }
  sides.before = &before.get(change.path);
  const Outline& old_side = sides.before->outline;
  sides.after = &after.get(change.path);
  const Outline& new_side = sides.after->outline;
  if (options.hunks && old_side.text && new_side.text)
    file.lines = git::changed_lines(*old_side.text, *new_side.text);
  const std::string& failure = old_side.failure.empty() ? new_side.failure : old_side.failure;
  if (failure.empty()) {
    sides.edits = edits_between(old_side, new_side);
    sides.moved = moved_between(old_side, new_side);
  } else {
    sides.failure = {kNotOutlined, failure};
  }
}

// The indexes of the map's files that the change is or holds, as a half-open range.
std::pair<uint32_t, uint32_t> mapped_range(const BuildMap& map, const Change& change) {
  if (const auto index = map.file(change.path)) return {*index, *index + 1};
  if (!change.hides_files()) return {0, 0};
  const auto bound = [&](const char* after) {
    return static_cast<uint32_t>(
        std::lower_bound(map.files.begin(), map.files.end(), change.path + after) -
        map.files.begin());
  };
  return {bound("/"), bound("0")};  // '0' follows '/'
}

bool overlaps(const std::vector<uint32_t>& sorted, std::pair<uint32_t, uint32_t> range) {
  const auto found = std::lower_bound(sorted.begin(), sorted.end(), range.first);
  return found != sorted.end() && *found < range.second;
}

std::vector<bool> edited_objects(const BuildMap& map, const std::vector<FileImpact>& files) {
  std::vector<bool> edited(map.objects.size());
  for (const FileImpact& file : files) {
    const auto range = mapped_range(map, file.change);
    for (size_t i = 0; i < edited.size() && range.first != range.second; ++i)
      edited[i] = edited[i] || overlaps(map.objects[i].files, range);
  }
  return edited;
}

// A file that the commit lacks was generated, from who knows what.
bool is_committed(const Tree& tree, std::string_view path) {
  std::string_view entry = path;
  while (!entry.empty() && !tree.exists(entry)) entry = parent_of(entry);
  return entry == path || tree.kind(entry) == EntryKind::Submodule;
}

// What is worked out once for a map, for all the changed files.
struct Survey {
  Survey(const BuildMap& map, const Tree& tree, const std::vector<FileImpact>& files)
      : archives(map, edited_objects(map, files)) {
    std::set<uint32_t> absent;
    for (uint32_t i = 0; map.unchecked && i < map.files.size(); ++i) {
      if (!is_committed(tree, map.files[i])) absent.insert(i);
    }
    for (const BuildMap::Object& object : map.objects) {
      if (!object.opaque.empty()) opaque[&object] = object.opaque;
      for (size_t i = 0; !absent.empty() && i < object.files.size(); ++i) {
        if (absent.contains(object.files[i]))
          opaque.emplace(&object, map.files[object.files[i]] + " is not in the commit");
      }
    }
  }

  Archives archives;
  std::map<const BuildMap::Object*, std::string> opaque;  // why any file may have gone into it
  std::map<const BuildMap::Object*, std::set<std::string_view>> line_givers;
};

class BuildAnalysis {
 public:
  BuildAnalysis(const BuildMap& map, size_t index, Sides sides, HostFunctions& host, Survey& survey,
                OutlineCache& before, FileImpact& file)
      : map_(map),
        sides_(std::move(sides)),
        survey_(survey),
        functions_(host),
        host_(map, host),
        before_(before),
        file_(file),
        build_{index} {}

  void run(std::pair<uint32_t, uint32_t> range) {
    std::vector<std::tuple<const BuildMap::Object*, Unit, CppImpact>> reached;
    std::set<std::string_view> used;
    add_moved(range);
    for (const BuildMap::Object& object : map_.objects) {
      const bool generated = overlaps(object.inputs, range);
      const auto opaque = survey_.opaque.find(&object);
      if (!generated && opaque == survey_.opaque.end() && !overlaps(object.files, range)) continue;
      auto& [which, unit, reach] = reached.emplace_back(&object, Unit(), CppImpact());
      if (opaque != survey_.opaque.end()) {
        reach.widen({kOpaqueObject, object.product + " may use it: " + opaque->second});
      } else if (generated || !sides_.failure.code.empty()) {
        reach.widen(generated ? Widening{kGeneratorInput, "it is an input of a generator"}
                              : sides_.failure);
      } else if (is_foreign(object)) {
        reach.widen({kNotOutlined, object.source + " is in another language"});
      } else if (!sides_.edits.empty()) {
        unit = unit_of(object);
        reach = trace(unit, sides_.edits, map_, object);
        used.insert(reach.used.begin(), reach.used.end());
      }
    }
    std::set<std::string_view> linked;
    for (auto& [object, unit, reach] : reached) {
      widen_if_unused(used, reach);
      reach.at_load =
          reach.at_load || changes_symbols(*object, unit, reach) ||
          (!reach.host_functions.empty() && survey_.archives.may_relink(*object, unit, reach));
      add_object(*object, unit, reach);
      linked.insert(reach.linked.begin(), reach.linked.end());
    }
    follow_device_links(linked);
    finish();
  }

 private:
  struct Launch {
    std::string detail;
    std::string_view widening;
  };

  // Its headers may then be in that language too, whatever their names.
  bool is_foreign(const BuildMap::Object& object) const {
    const auto source = map_.file(object.source);
    return !is_cpp(object.source) && !(source && has(object.inputs, *source));
  }

  // What takes its line counts as edited once it moves.
  void add_moved(std::pair<uint32_t, uint32_t> range) {
    for (const BuildMap::Object& object : map_.objects) {
      if (sides_.moved.empty() || !overlaps(object.files, range)) continue;
      const auto [givers, inserted] = survey_.line_givers.try_emplace(&object);
      if (inserted) {
        const Unit unit = unit_of(object);
        givers->second = line_givers(unit, UnitQueries(unit, map_, object));
      }
      std::erase_if(sides_.moved, [&, &givers = givers](const Entity* entity) {
        if (!takes_line(*entity, givers->second)) return false;
        sides_.edits.push_back({Edit::Kind::Body, entity});
        return true;
      });
    }
  }

  Unit unit_of(const BuildMap::Object& object) {
    static const IndexedOutline generated(Outline{nullptr, "it is generated", {}});
    Strings paths;
    for (const uint32_t index : object.files) {
      if (!has(object.inputs, index) || is_cpp(map_.files[index]))
        paths.push_back(map_.files[index]);
    }
    before_.prepare(paths);
    Unit unit;
    for (const std::string& path : paths) {
      unit.push_back(&before_.get(path));
      if (unit.back() == sides_.before) unit.push_back(sides_.after);
    }
    if (!object.inputs.empty() || object.source.starts_with('/')) unit.push_back(&generated);
    return unit;
  }

  // What nothing here mentions is dead, or else is used by a library outside the repository.
  void widen_if_unused(const std::set<std::string_view>& used, CppImpact& reach) const {
    for (const auto& [kind, entity] : sides_.edits) {
      if (used.contains(entity->name())) continue;
      if (entity->role == Entity::Role::Macro)
        reach.widen(
            {kConfiguringMacro, fmt::format("nothing in the repository uses {}", entity->name())});
      if (entity->role == Entity::Role::DeviceFunction && kind == Edit::Kind::Body &&
          !entity->member && !entity->linked) {
        reach.all_kernels = true;
      }
    }
  }

  // With relocatable device code, a kernel may call a function that another object defines.
  void follow_device_links(const std::set<std::string_view>& names) {
    std::vector<std::string_view> pending(names.begin(), names.end());
    std::set<std::string_view> seen = names;
    while (!pending.empty()) {
      Entity callee;
      callee.role = Entity::Role::DeviceFunction;
      callee.names = {pending.back()};
      pending.pop_back();
      std::vector<uint32_t> declaring;
      for (uint32_t i = 0; i < map_.files.size(); ++i) {
        if (declares(map_.files[i], callee.name())) declaring.push_back(i);
      }
      for (const BuildMap::Object& object : map_.objects) {
        if (!any(declaring, [&](uint32_t i) { return overlaps(object.files, {i, i + 1}); }))
          continue;
        const Unit unit = unit_of(object);
        const CppImpact reach = trace(unit, {{Edit::Kind::Body, &callee}}, map_, object);
        add_object(object, unit, reach);
        for (const std::string_view name : reach.linked) {
          if (seen.insert(name).second) pending.push_back(name);
        }
      }
    }
  }

  bool declares(const std::string& path, std::string_view name) {
    if (!is_cpp(path) || !before_.may_hold(path, name)) return false;
    const IndexedOutline& file = before_.get(path);
    const auto all = file.definitions_of(name);
    const auto& uses = file.uses_of(name);
    // A member is declared by its class, and a macro may declare anything.
    return !file.outline.failure.empty() || any(all, [](const Entity* entity) {
      return entity->linked &&
             (entity->role == Entity::Role::Prototype || has(entity->head.words, "extern"));
    }) || any(uses, [](const IndexedOutline::Use& use) {
      return use.entity->role == Entity::Role::Type || use.entity->role == Entity::Role::Opaque ||
             has(use.entity->body.words, "extern");
    });
  }

  void launch(const std::string& group, const std::string& symbol, std::string detail,
              std::string_view widening = "") {
    kernels_[group].insert(symbol);
    launches_.emplace(symbol, Launch{std::move(detail), widening});
  }

  void add_kernels(const BuildMap::Object& object, const Unit& unit, const CppImpact& reach) {
    std::set<const Entity*> compiled;
    Strings foreign;  // made by a macro, or by a library outside the repository
    const std::string others = "the kernels of " + object.source;
    for (const std::string& symbol : object.kernels) {
      const Names name = evidence::qualified_name(symbol);
      std::vector<const Entity*> owners;
      for (const IndexedOutline* outline : unit) {
        for (const Entity* entity : outline->definitions_of(name.back())) {
          if (entity->role == Entity::Role::Kernel) owners.push_back(entity);
        }
      }
      // `extern "C"` and macros hide namespaces, so a kernel of another is ruled out only by a
      // better match.
      if (any(owners, [&](auto* e) { return full_name(*e) == name; })) {
        std::erase_if(owners, [&](auto* e) { return full_name(*e) != name; });
      }
      compiled.insert(owners.begin(), owners.end());
      const std::string launched = "launched " + spelt(name);
      if (owners.empty()) foreign.push_back(symbol);
      for (const Entity* owner : owners) {
        const auto hit = reach.kernels.find(owner);
        if (hit != reach.kernels.end())
          launch(spelt(full_name(*owner)), symbol, with_cause(launched, hit->second));
      }
      if (reach.all_kernels) launch(others, symbol, launched, reach.code_or(kAllKernels));
      if (reach.type_arguments.empty()) continue;
      bool past_own_name = owners.empty();
      for (const std::string_view word : evidence::identifiers_in(symbol)) {
        if (past_own_name && reach.type_arguments.contains(word))
          launch(spelt(name), symbol, with_cause(launched, word));
        past_own_name = past_own_name || word == name.back();
      }
    }
    bool renamed = false;
    for (const auto& [kernel, cause] : reach.kernels) {
      kernels_[spelt(full_name(*kernel))];
      renamed = renamed || !compiled.contains(kernel);
    }
    for (const std::string& symbol : foreign) {
      if (reach.spread || renamed) {
        launches_.emplace(symbol, Launch{"launched " + spelt(evidence::qualified_name(symbol)) +
                                             ", which may use it",
                                         kAllKernels});
      }
    }
  }

  void add_object(const BuildMap::Object& object, const Unit& unit, const CppImpact& reach) {
    if (file_.widened.code.empty()) file_.widened = reach.widened;
    add_kernels(object, unit, reach);
    const bool by_entries = !reach.at_load && !reach.host_functions.empty() &&
                            !object.instrumented && object.optimised_alone;
    const CppImpact inlined =
        by_entries ? trace_inlining(unit, sides_.edits, map_, object) : CppImpact();
    host_.add(
        object, reach,
        by_entries && !inlined.at_load && !inlined.host_functions.empty() ? &inlined : nullptr,
        build_);
    if (sides_.edits.empty() && !reach.at_load) return;
    products_.emplace();
    for (const uint32_t binary : object.binaries) products_.insert(map_.binaries[binary].name);
  }

  // A symbol that comes or goes matters to code that never entered it: dlsym finds it, a library
  // calls it in place of its own, and it replaces a weak one.
  bool changes_symbols(const BuildMap::Object& object, const Unit& unit, const CppImpact& reach) {
    const UnitQueries queries(unit, map_, object);
    const auto is_function = [&](const Entity* entity) {
      const Role role = queries.role_of(*entity);
      return entity->linked && (role == Role::HostFunction || role == Role::SharedFunction);
    };
    return any(sides_.edits, [&](const Edit& edit) {
      const Entity& entity = *edit.entity;
      const bool added = edit.kind == Edit::Kind::Added;
      if (edit.kind == Edit::Kind::Body) return false;
      const auto namesakes = (added ? sides_.before : sides_.after)->definitions_of(entity.name());
      if (any(namesakes, [&](auto* other) {
            return other->role == entity.role && other->linked == entity.linked &&
                   other->linkage.hash == entity.linkage.hash;
          }))
        return false;
      if (entity.role == Role::Type) return entity.bare_symbol && !namesakes.empty();
      if (entity.role == Role::Prototype)
        return entity.bare_symbol && any(queries.definitions_of(entity.name()), is_function);
      if (!is_function(&entity) || !reach.host_functions.contains(&entity)) return false;
      // Otherwise all its host code counts for whoever loads it anyway.
      const bool by_function = object.instrumented || object.optimised_alone;
      return by_function && (entity.bare_symbol || (added && may_be_weak(entity.name())));
    });
  }

  bool may_be_weak(std::string_view name) {
    return any(map_.files, [&](const std::string& path) {
      if (!before_.may_hold(path, name)) return false;
      return before_.may_hold(path, "weak") ||
             any(before_.get(path).definitions_of(name),
                 [](auto* other) { return any(other->specifiers, looks_like_macro); });
    });
  }

  // A step may use a product without running it: link it, inspect it, or pack it.
  void add_product_touches() {
    for (const std::string& name : products_) {
      const std::string what =
          name.empty() ? "an object or archive that may hold it" : name + ", whose code changed";
      file_.touches.push_back({.fact = Fact::ProductRead,
                               .subject = name,
                               .detail = "read " + what,
                               .map = build_.map});
      // A step that loaded its copy shows more exactly what it used.
      file_.touches.push_back({.fact = Fact::ProductCopied,
                               .subject = name,
                               .detail = "copied or linked " + what,
                               .map = build_.map,
                               .recordings = functions_.who_only_moved(name)});
    }
  }

  void finish() {
    build_.code_changed = !sides_.edits.empty() || build_.host;
    build_.device = !kernels_.empty() || !launches_.empty();
    // Code that reaches nothing is as untested as a kernel that nobody launches.
    if (build_.code_changed && launches_.empty() && kernels_.empty() && !build_.host)
      kernels_[std::string(sides_.edits.front().entity->name())];
    for (const auto& [name, symbols] : kernels_)
      build_.kernels.push_back({name, {symbols.begin(), symbols.end()}});
    std::set<std::string_view> traced;
    for (const auto& [symbol, launch] : launches_) {
      const auto touch = [&, &launch = launch](Fact fact, std::string_view subject) {
        file_.touches.push_back({.fact = fact,
                                 .subject = std::string(subject),
                                 .detail = launch.detail,
                                 .map = build_.map,
                                 .widening = launch.widening});
      };
      if (const auto name = evidence::qualified_name(symbol).back(); traced.insert(name).second)
        touch(Fact::Traced, name);
      touch(Fact::Launched, symbol);
    }
    host_.finish(build_.map, file_);
    add_product_touches();
    file_.builds.push_back(std::move(build_));
  }

  const BuildMap& map_;
  Sides sides_;
  Survey& survey_;
  HostFunctions& functions_;
  HostTouches host_;
  OutlineCache& before_;
  FileImpact& file_;
  BuildImpact build_;
  std::map<std::string, std::set<std::string>> kernels_;
  std::set<std::string> products_;          // the binaries' names, and "" for objects and archives
  std::map<std::string, Launch> launches_;  // by symbol
};

}  // namespace

void add_build_impacts(const evidence::Evidence& evidence, OutlineCache& before,
                       OutlineCache& after, const Options& options,
                       std::vector<FileImpact>& files) {
  HostFunctions host(evidence.facts);
  std::map<size_t, Survey> surveys;
  const auto analyse = [&](FileImpact& file, const Widening& failure) {
    Sides sides;
    sides.failure = failure;
    for (size_t i = 0; i < evidence.maps.size(); ++i) {
      const BuildMap& map = evidence.maps[i];
      const auto range = mapped_range(map, file.change);
      if (range.first == range.second) continue;
      if (file.builds.empty() && failure.code.empty())
        read_sides(before, after, options, file, sides);
      Survey& survey = surveys.try_emplace(i, map, before.tree(), files).first->second;
      BuildAnalysis(map, i, sides, host, survey, before, file).run(range);
    }
  };
  // A header of many objects may take too long to follow. That must not cost the whole decision,
  // which a comparison of builds may not even need it for.
  size_t done = 0;
  try {
    for (const Budget own; done < files.size(); ++done) {
      FileImpact file = files[done];
      analyse(file, {});
      files[done] = std::move(file);
    }
  } catch (const UntrustedDiff& error) {
    Budget::spend(limits::kWork / 4);
    surveys.clear();
    for (; done < files.size(); ++done) analyse(files[done], {kNotOutlined, error.what()});
  }
}

}  // namespace whittle::lang::cpp

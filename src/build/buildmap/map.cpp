// A test runs a binary, and a change edits a source. The map joins the two: it says which files
// went into each object, which kernels the object holds, and which binaries it was linked into. All
// of that is read from what a finished build left behind, and none is guessed from a name.
//
// compile_commands.json says that add.cu makes add.o. The compiler's record of dependencies adds
// math.cuh. The object holds the kernel `add`, and build.ninja links it, through libops.a, into
// test_ops. So an edit of math.cuh can change `add` and test_ops.
//
// There are two ways to fail. NotUnderstood makes one object opaque: any file may have gone into
// it. Any other Error, such as a header that is newer than its object, makes the whole map
// unusable.
#include "build/buildmap/map.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "build/buildmap/elf.h"
#include "build/buildmap/mapped_file.h"
#include "build/buildmap/members.h"
#include "build/buildmap/outside_archives.h"
#include "build/buildmap/outside_words.h"
#include "build/buildmap/paths.h"

namespace whittle::buildmap {
namespace {

struct Unit {
  const BuildTree* build;
  const CompileCommand* command;
  std::string real_object;
  DeviceCode code{};
  Strings files{};
  std::set<std::string> precompiled{};
  std::exception_ptr problem{};
};

void refuse_unsupported(const CompileCommand& command) {
  for (const std::string& word : command.words) {
    if (word.starts_with("-fmodule"))
      throw NotUnderstood("modules hide dependencies, and are not supported");
    // These leave out all that is found through -isystem, which may be the repository's.
    if (word == "-MMD" &&
        std::any_of(command.words.begin(), command.words.end() - 1, [](const std::string& flag) {
          return flag.starts_with("-isystem") && !contains(flag, "/usr/") &&
                 !(&flag)[1].starts_with("/usr/");
        }))
      throw NotUnderstood("-MMD leaves out the headers of -isystem; use -MD");
  }
}

bool is_precompiled(std::string_view path) {
  return path.ends_with(".gch") || path.ends_with(".pch");
}

// A compiler does not list what a precompiled header was made from, so its own record is added.
void add_precompiled(Unit& unit) {
  const CompileCommand& command = *unit.command;
  std::set<std::string>& headers = unit.precompiled;
  for (const std::string& file : unit.files) {
    if (is_precompiled(file)) headers.insert(file);
  }
  std::erase_if(unit.files, is_precompiled);
  for (size_t i = 1; i < command.words.size() && !is_precompiled(command.object); ++i) {
    const std::string& word = command.words[i];
    const bool included = command.words[i - 1] == "-include";
    const std::string path = included || is_precompiled(word)
                                 ? absolute_path(command.folder, word) + (included ? ".gch" : "")
                                 : "";
    if (!path.empty() && modified_at(path)) headers.insert(path);
  }
  for (const std::string& header : headers) {
    const auto& all = unit.build->commands;
    const auto maker =
        std::find_if(all.begin(), all.end(), [&](auto& other) { return other.object == header; });
    if (maker == all.end()) throw NotUnderstood("nothing says what " + header + " is made from");
    for (std::string& file : unit.build->dependencies(*maker))
      unit.files.push_back(std::move(file));
  }
}

void read_unit(Unit& unit) {
  const CompileCommand& command = *unit.command;
  refuse_unsupported(command);
  unit.files = unit.build->dependencies(command);
  add_precompiled(unit);
  if (!is_precompiled(command.object)) unit.code = read_object(MappedFile(command.object).bytes());
  const std::string source = real_path(command.source);
  if (!any(unit.files, [&](auto& file) {
        return name_of(file) == name_of(command.source) && real_path(file) == source;
      })) {
    throw Error("its dependency record does not list its source");
  }
  const bool nvcc = any(command.words, [](auto& word) { return name_of(word) == "nvcc"; });
  if (!unit.code.backend.empty() && !nvcc) {
    for (std::string& file : device_dependencies(command)) unit.files.push_back(std::move(file));
  }
  for (const std::string& file : command.response_files) {
    if (modified_at(file) > modified_at(command.object))
      throw Error(file + " is newer than the object; rebuild it");
  }
}

std::string cmake_target_of(std::string_view object) {
  const size_t end = object.find(".dir/");
  return end == std::string_view::npos ? "" : std::string(name_of(object.substr(0, end)));
}

class Mapper {
 public:
  Mapper(const SourceTree& sources, Map& map) : sources_(sources), map_(map) {}

  void run(const Strings& build_folders, const Progress& progress) {
    for (const std::string& folder : builds_in(build_folders)) {
      const auto same = [&](const BuildTree& build) { return build.folder == real_path(folder); };
      if (any(builds_, same)) continue;
      const BuildTree& build = builds_.emplace_back(folder);
      for (const CompileCommand& command : build.commands) {
        if (!build.left_unbuilt(command.object))
          units_.push_back({&build, &command, real_path(command.object)});
      }
    }
    std::atomic<size_t> done = 0;
    parallel_for(units_.size(), [&](size_t i) {
      try {
        read_unit(units_[i]);
      } catch (const Error&) {
        units_[i].problem = std::current_exception();
      }
      progress(++done, units_.size());
    });
    for (Unit& unit : units_) dependencies_[unit.real_object] = std::move(unit.files);
    Provenance provenance(sources_, builds_, dependencies_);
    for (Unit& unit : units_) add_object(unit, provenance);
    if (!provenance.met_sources() && map_.problems.empty() && !units_.empty())
      throw Error("the build uses no file of " + sources_.root + "; check --repo");
    add_steering();
    for (const BuildTree& build : builds_) add_binaries(build);
    for (const BuildTree& build : builds_) add_unlisted(build);
    add_sources();
    add_outside_words();
    add_candidates();
    add_outside_members(outside_archives_, map_);
    map_.knows_members = !map_.binaries.empty() ||
                         !any(builds_, [](const BuildTree& build) { return build.has_archives; });
  }

 private:
  void add_candidates() {
    std::set<std::string> used;
    for (const Map::Object& object : map_.objects)
      used.insert(object.dependencies.begin(), object.dependencies.end());
    for (const auto& [path, id] : map_.sources) used.insert(path);
    map_.candidates = candidates_in(sources_, used);
  }

  void add_outside_words() {
    const auto hides_headers = [](const std::string& word) {
      return contains(word, "-MMD") || contains(word, "nonsystem-dependencies");
    };
    if (!map_.usable() ||
        any(units_, [&](const Unit& unit) { return any(unit.command->words, hides_headers); }))
      return;
    std::set<std::string> headers;
    for (const Map::Object& object : map_.objects) {
      for (const std::string& path : object.dependencies) {
        if (path.starts_with('/')) headers.insert(path);
      }
    }
    map_.outside_words = words_in({headers.begin(), headers.end()});
  }

  void add_object(Unit& unit, Provenance& provenance) {
    const CompileCommand& command = *unit.command;
    Map::Object object;
    object.object = is_below(unit.real_object, unit.build->folder)
                        ? relative_to(unit.real_object, unit.build->folder)
                        : unit.real_object;
    object.cmake_target = cmake_target_of(object.object);
    object.source = command.source;
    object.code = std::move(unit.code);
    std::set<std::string>& steering = steering_.emplace_back();
    const auto edge = unit.build->edges.find(unit.real_object);
    for (const Strings* files :
         {&unit.build->configuration, edge != unit.build->edges.end() ? &edge->second : nullptr}) {
      for (size_t i = 0; files != nullptr && i < files->size(); ++i) {
        const std::string& file = (*files)[i];
        const bool declared_twice =
            files != &unit.build->configuration && has(dependencies_[unit.real_object], file);
        if (is_below(file, sources_.root) && !declared_twice)
          steering.emplace(relative_to(file, sources_.root));
      }
    }
    try {
      const FileSources& own = provenance.trace(command.source);
      object.source = !own.files.empty()                       ? *own.files.begin()
                      : !own.inputs.empty() && !own.configured ? *own.inputs.begin()
                      : !own.outside.empty()                   ? own.outside
                                                               : command.source;
      if (unit.problem) std::rethrow_exception(unit.problem);
      const auto built_at = modified_at(command.object);
      for (const std::string& file : dependencies_[unit.real_object]) {
        const FileSources& origin = provenance.trace(file);
        if (origin.modified_at > built_at)
          throw Error(origin.newest + " is newer than the object; rebuild it");
        if (!origin.outside.empty()) object.dependencies.insert(origin.outside);
        if ((!origin.files.empty() || !origin.inputs.empty()) && !command.instruments(file))
          object.code.instrumented = false;
        steering.insert(origin.steering.begin(), origin.steering.end());
        object.dependencies.insert(origin.files.begin(), origin.files.end());
        object.dependencies.insert(origin.inputs.begin(), origin.inputs.end());
        object.generator_inputs.insert(origin.inputs.begin(), origin.inputs.end());
      }
      // A response file in the repository holds flags, which can change anything.
      for (const std::string& file : command.response_files) {
        if (is_below(real_path(file), unit.build->folder)) continue;
        for (const std::string& path : provenance.trace(file).files) {
          object.dependencies.insert(path);
          object.generator_inputs.insert(path);
        }
      }
    } catch (const NotUnderstood& error) {
      map_.problems.push_back({object.object, object.source, object.opaque = error.what(), true});
    } catch (const Error& error) {
      map_.problems.push_back({object.object, object.source, error.what()});
    }
    const std::string& backend = object.code.backend;
    if (!backend.empty() && map_.backend != "none" && map_.backend != backend) {
      map_.problems.push_back({object.object, object.source,
                               "the build has both CUDA and HIP code; make one map for each"});
    } else if (!backend.empty()) {
      map_.backend = backend;
    }
    indexes_[unit.real_object] = map_.objects.size();
    map_.objects.push_back(std::move(object));
  }

  // A file that CMake or a translator read can change any part of an object. Left out of the map it
  // falls to the other rules, but one that is in the map for another reason must count here too.
  void add_steering() {
    std::set<std::string> mapped;
    for (const Map::Object& object : map_.objects) {
      for (const std::string& path : object.dependencies) {
        if (!path.starts_with('/')) mapped.insert(path);
      }
    }
    for (size_t i = 0; i < map_.objects.size(); ++i) {
      for (const std::string& path : steering_[i]) {
        if (!mapped.contains(path)) continue;
        map_.objects[i].dependencies.insert(path);
        map_.objects[i].generator_inputs.insert(path);
      }
    }
  }

  size_t add_opaque(const BuildTree& build, const std::string& real, const std::string& why) {
    const std::string name(relative_to(real, build.folder));
    map_.problems.push_back({name, "", why, true});
    map_.objects.push_back({real, "", name, {}, {}, {}, {}, why});
    return indexes_[real] = map_.objects.size() - 1;
  }

  // With no rules for the links, whatever lies in the folder may be linked.
  void add_unlisted(const BuildTree& build) {
    const size_t before = map_.objects.size();
    for (const std::string& object : map_.binaries.empty() ? build.objects : Strings()) {
      if (!indexes_.contains(object))
        add_opaque(build, object,
                   build.commands.empty()
                       ? "there is no compile_commands.json; CMake writes it with "
                         "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
                       : "no command of the build makes it");
    }
    if (build.commands.empty() && map_.objects.size() == before)
      throw Error(build.folder + " compiles nothing");
  }

  bool has_members(const std::string& archive) const {
    return any(builds_, [&](const BuildTree& build) {
      const auto edge = build.edges.find(archive);
      return edge != build.edges.end() &&
             any(edge->second, [](auto& input) { return input.ends_with(".o"); });
    });
  }

  // The objects that `product` is linked from, through archives and partial links. Those of
  // archives go to `members` too.
  void collect_objects(const std::string& product, std::set<std::string>& seen,
                       std::vector<size_t>& objects, std::vector<size_t>& members) {
    for (const BuildTree& build : builds_) {
      const auto edge = build.edges.find(product);
      for (const std::string& input : edge == build.edges.end() ? Strings{} : edge->second) {
        if (!input.ends_with(".o") && !input.ends_with(".a")) continue;
        const std::string real = real_path(input);
        if (!seen.insert(real).second) continue;
        if (const auto index = indexes_.find(real); index != indexes_.end()) {
          objects.push_back(index->second);
          continue;
        }
        const size_t before = seen.size();
        const auto first = std::ssize(objects);
        collect_objects(real, seen, objects, members);
        if (input.ends_with(".a"))
          members.insert(members.end(), objects.begin() + first, objects.end());
        // Something compiled it, with dependencies that are not on record. CMake's device link adds
        // no code.
        if (seen.size() == before && is_below(real, build.folder) &&
            (input.ends_with(".a") ? !has_members(real) : build.edges.contains(real)) &&
            name_of(real) != "cmake_device_link.o")
          objects.push_back(
              add_opaque(build, real, "it is linked, but is not in compile_commands.json"));
      }
    }
  }

  void add_binaries(const BuildTree& build) {
    for (const auto& [product, inputs] : build.edges) {
      std::set<std::string> seen;
      std::vector<size_t> objects;
      std::vector<size_t> members;
      std::error_code ignored;
      if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(product, ignored)))
        continue;
      collect_objects(product, seen, objects, members);
      if (objects.empty() || product.ends_with(".a") || product.ends_with(".o")) continue;
      // Two build folders may each make a binary of this name, which then stands for both.
      const std::string name(is_below(product, build.folder) ? relative_to(product, build.folder)
                                                             : name_of(product));
      try {
        const MappedFile file(product);
        if (!file.bytes().starts_with("\177ELF")) continue;  // a stamp or a listing
        const ElfFile elf(file.bytes());
        if (!elf.linked()) continue;
        add_members(name, elf, members, map_);
        for (const std::string& input : seen) {
          const auto builds_it = [&](auto& each) { return is_below(input, each.folder); };
          if (input.ends_with(".a") && !any(builds_, builds_it) && !has_members(input))
            outside_archives_[input].insert(name);
        }
        for (std::string& id : elf.identities()) map_.binaries[name].push_back(std::move(id));
        for (const size_t index : objects) {
          if (index < units_.size() &&
              modified_at(units_[index].real_object) > modified_at(product))
            throw Error("it is older than its objects; rebuild it");
          map_.objects[index].binaries.insert(name);
          if (index >= units_.size()) continue;
          for (const std::string& header : units_[index].precompiled)
            map_.objects[indexes_.at(real_path(header))].binaries.insert(name);
        }
      } catch (const Error& error) {
        if (std::filesystem::file_size(product, ignored) > 0)
          map_.problems.push_back({name, "", error.what()});
      }
    }
  }

  void add_sources() {
    std::set<std::string> paths;
    for (const Map::Object& object : map_.objects) {
      for (const std::string& path : object.dependencies) {
        if (!path.starts_with('/')) paths.insert(path);
      }
    }
    for (const std::string path : {".whittle.yaml", "Makefile"}) {
      if (std::string id = id_in(sources_, path); !id.empty()) map_.sources[path] = std::move(id);
    }
    const SourceTree on_disk{sources_.root, std::nullopt, {}};
    for (const std::string& path : paths) {
      map_.sources[path] = id_in(sources_, path);
      if (sources_.tracked && sources_.tracked->contains(path) &&
          map_.sources[path] != id_in(on_disk, path)) {
        map_.problems.push_back({"", path, path + " is not as the commit has it"});
      }
    }
    for (const BuildTree& build : builds_) {
      for (const std::string& file : build.configuration) {
        const std::string real = real_path(file);
        if (!is_below(real, sources_.root) ||
            (is_below(real, build.folder) && is_below(build.folder, sources_.root)))
          continue;
        const std::string path(relative_to(real, sources_.root));
        if (std::string id = id_in(sources_, path); !id.empty()) map_.sources[path] = std::move(id);
      }
    }
  }

  const SourceTree& sources_;
  Map& map_;
  std::deque<BuildTree> builds_;
  std::vector<Unit> units_;
  std::vector<std::set<std::string>> steering_;  // of each object
  std::map<std::string, Strings> dependencies_;
  std::map<std::string, size_t> indexes_;  // of the map's objects, by real path
  std::map<std::string, std::set<std::string>> outside_archives_;  // with the binaries of each
};

}  // namespace

void add_found_binaries(std::map<std::string, Strings> found, Map& map) {
  for (Map::Object& object : map.objects) {
    for (auto binary = found.begin(); map.binaries.empty() && binary != found.end(); ++binary)
      object.binaries.insert(binary->first);
    if (!object.opaque.empty() && found.empty())
      map.problems.push_back({object.object, object.source, "the build holds no binary"});
  }
  map.binaries.merge(found);
}

Map make_map(const SourceTree& sources, const Strings& build_folders, const Progress& progress) {
  const SteadyFolders steady;
  Map map;
  map.unchecked = !sources.tracked;
  try {
    Mapper(sources, map).run(build_folders, progress);
  } catch (const std::exception& error) {
    map.problems.push_back({"", "", error.what()});
  }
  if (any(map.objects, [](auto& object) { return object.code.own_entry_hook; })) {
    for (Map::Object& object : map.objects) object.code.instrumented = false;
  }
  std::sort(map.objects.begin(), map.objects.end(), [](const Map::Object& a, const Map::Object& b) {
    return std::tie(a.source, a.cmake_target, a.object) <
           std::tie(b.source, b.cmake_target, b.object);
  });
  relate_members(map);
  return map;
}

}  // namespace whittle::buildmap

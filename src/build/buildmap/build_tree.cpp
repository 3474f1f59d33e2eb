#include "build/buildmap/build_tree.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/path.h"
#include "build/buildmap/paths.h"

namespace whittle::buildmap {
namespace {

namespace fs = std::filesystem;

template <class Parse>
auto parse_file(const std::string& path, Parse parse) {
  const std::string bytes = read_file(path);
  try {
    return parse(bytes);
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

std::vector<CompileCommand> distinct(std::vector<CompileCommand> commands) {
  std::stable_sort(commands.begin(), commands.end(),
                   [](auto& a, auto& b) { return a.object < b.object; });
  const auto same = [](const CompileCommand& a, const CompileCommand& b) {
    if (a.object == b.object && a.words != b.words)
      throw Error("two different commands make " + a.object);
    return a.object == b.object;
  };
  commands.erase(std::unique(commands.begin(), commands.end(), same), commands.end());
  return commands;
}

[[noreturn]] void refuse_outdated(const std::string& product) {
  throw Error("the command of " + product + " has changed since it was made; rebuild");
}

bool is_described(const std::string& folder) {
  return modified_at(folder + "/compile_commands.json") || modified_at(folder + "/build.ninja");
}

}  // namespace

Strings builds_in(const Strings& folders) {
  Strings builds;
  for (const std::string& folder : folders) {
    std::set<std::string> inner;
    std::error_code absent;
    const bool itself = is_described(folder) || modified_at(folder + "/Makefile");
    for (fs::recursive_directory_iterator at(itself ? "" : folder, absent), end; at != end; ++at) {
      if (!at->is_directory() || !is_described(at->path())) continue;
      inner.insert(at->path());
      at.disable_recursion_pending();
    }
    if (inner.empty()) inner.insert(folder);
    builds.insert(builds.end(), inner.begin(), inner.end());
  }
  return builds;
}

BuildTree::BuildTree(const std::string& build_folder) : folder(real_path(build_folder)) {
  const std::string database = folder + "/compile_commands.json";
  if (!modified_at(folder)) throw Error(build_folder + " is missing");
  if (is_described(folder))
    commands = distinct(modified_at(database) ? read_compile_commands(database)
                                              : ninja_compile_commands(folder));
  Strings makefiles;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const std::string path = entry.path().string();
    if (name_of(path) == kHipifyManifest || name_of(path) == kGeneratedManifest)
      manifests.push_back(path);
    if (path.ends_with(".o")) objects.push_back(path);
    has_archives = has_archives || path.ends_with(".a");
    if (name_of(path) == "build.make") makefiles.push_back(path);
  }
  std::sort(manifests.begin(), manifests.end());
  std::sort(objects.begin(), objects.end());
  if (modified_at(folder + "/build.ninja")) {
    read_ninja();
  } else if (modified_at(folder + "/CMakeFiles/Makefile.cmake")) {
    read_makefiles(makefiles);
  }
  // CMake keeps the DEPFILE of each custom command here.
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder + "/CMakeFiles/d", absent))
    add_edges(parse_file(entry.path().string(), parse_make_rules));
  add_tools();
  configured_at_ =
      std::max(modified_at(folder + "/build.ninja"), modified_at(folder + "/Makefile"));
  begun_at_ = configured_at_;
  for (const std::string& file : configuration) {
    if (name_of(file) == "CMakeSystem.cmake" && modified_at(file)) begun_at_ = modified_at(file);
    if (!is_below(file, folder) && modified_at(file) > configured_at_)
      throw Error(file + " is newer than the build's configuration; rebuild");
  }
}

bool BuildTree::left_unbuilt(const std::string& object) const {
  if (modified_at(object)) return false;
  const std::string real = real_path(object);
  bool used = false;
  for (const auto& [product, inputs] : edges) {
    if (std::find(inputs.begin(), inputs.end(), object) == inputs.end() &&
        std::find(inputs.begin(), inputs.end(), real) == inputs.end())
      continue;
    if (fs::is_regular_file(product)) return false;
    used = true;
  }
  return used;
}

bool BuildTree::made_while_configuring(const std::string& file) const {
  // CMake writes some files of a target just after the build's own.
  constexpr int64_t kSecond = 1'000'000'000;
  const auto listed =
      std::max(configured_at_, modified_at(folder + "/CMakeFiles/cmake.check_cache"));
  return listed && modified_at(file) <= *listed + (contains(file, ".dir/") ? kSecond : 0);
}

bool BuildTree::begun_before(const std::string& file) const {
  return begun_at_ && modified_at(file) > begun_at_;
}

// A generator that the build compiles is named in a recipe, but is not always among the inputs.
void BuildTree::add_tools() {
  for (const auto& [product, recipe] : recipes_) {
    const auto words = split(recipe, " \t\";&|<>");
    std::string start = folder;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string path = absolute_path(start, words[i]);
      if (i > 0 && words[i - 1] == "cd") start = path;
      if (path != product && edges.contains(path) && fs::is_regular_file(path) &&
          access(path.c_str(), X_OK) == 0)
        edges[product].push_back(path);
    }
  }
}

void BuildTree::add_edges(const std::vector<MakeRule>& rules) {
  for (const MakeRule& rule : rules) {
    for (const std::string& output : rule.outputs) {
      // A product that is a link has an edge of its own, apart from its target's.
      const std::string path = absolute_path(folder, output);
      const std::string product = join_path(real_path(std::string(parent_of(path))), name_of(path));
      Strings& inputs = edges[product];
      if (!rule.recipe.empty() && !product.ends_with(".o")) recipes_[product] = rule.recipe;
      for (const std::string& input : rule.inputs) {
        const bool bookkeeping = input.ends_with(".make") || input.ends_with("/link.txt") ||
                                 input.ends_with(".rsp") || input.ends_with("compiler_depend.ts");
        // CMake writes these two only when they change.
        if (is_one_of(name_of(input), "flags.make link.txt") && modified_at(product) &&
            modified_at(absolute_path(folder, input)) > modified_at(product))
          refuse_outdated(output);
        if (!bookkeeping) inputs.push_back(absolute_path(folder, input));
      }
    }
  }
}

void BuildTree::read_ninja() {
  add_edges(read_ninja_edges(folder));
  configuration = edges[folder + "/build.ninja"];
  if (const std::string product = made_by_another_command(folder); !product.empty())
    refuse_outdated(product);
  if (!modified_at(folder + "/.ninja_deps")) return;
  log_ = parse_file(folder + "/.ninja_deps", parse_ninja_deps);
  for (std::string& path : log_.paths) path = absolute_path(folder, path);
  for (const auto& [output, record] : log_.records) {
    const std::string product = real_path(log_.paths[output]);
    records_[product] = &record;
    // A generator with a depfile tells of more inputs than its edge does.
    const auto edge = edges.find(product);
    if (edge == edges.end() || product.ends_with(".o")) continue;
    for (const uint32_t input : record.inputs) edge->second.push_back(log_.paths[input]);
  }
}

void BuildTree::read_makefiles(const Strings& makefiles) {
  // A target that was removed leaves its folder behind.
  const std::string live = read_file(folder + "/CMakeFiles/TargetDirectories.txt");
  std::vector<std::string> targets;
  for (const std::string_view line : lines_of(live))
    targets.push_back(real_path(std::string(line)));
  for (const std::string& path : makefiles) {
    if (!has(targets, parent_of(path))) continue;
    const std::vector<MakeRule> rules = parse_file(path, parse_make_rules);
    add_edges(rules);
    if (const std::string flags = join_path(parent_of(path), "flags.make");
        !is_described(folder) && modified_at(flags))
      std::ranges::move(make_compile_commands(rules, read_file(flags), folder),
                        std::back_inserter(commands));
    // The DEPFILE of a custom command is listed as: "" "OUTPUT" "custom" "DEPFILE"
    const std::string info = read_file(join_path(parent_of(path), "DependInfo.cmake"));
    for (const std::string_view line : lines_of(info)) {
      const auto fields = split(trim(line), "\"");
      if (fields.size() < 5 || fields[fields.size() - 3] != "custom") continue;
      const std::string depfile = absolute_path(folder, fields.back());
      for (MakeRule rule : parse_file(depfile, parse_make_rules)) {
        rule.outputs = {std::string(fields[fields.size() - 5])};
        for (std::string& input : rule.inputs)
          input = absolute_path(parent_of(parent_of(parent_of(path))), input);
        add_edges({rule});
      }
    }
  }
  commands = distinct(std::move(commands));
  const std::string listing = read_file(folder + "/CMakeFiles/Makefile.cmake");
  bool inside = false;
  for (const std::string_view raw : lines_of(listing)) {
    const std::string_view line = trim(raw);
    if (line.starts_with("set(")) inside = line == "set(CMAKE_MAKEFILE_DEPENDS";
    if (inside && line.starts_with('"'))
      configuration.push_back(absolute_path(folder, line.substr(1, line.size() - 2)));
  }
}

Strings BuildTree::dependencies(const CompileCommand& command) const {
  const auto built_at = modified_at(command.object);
  if (!built_at) throw Error("it is missing; build every target first");
  Strings files;
  if (const auto record = records_.find(real_path(command.object)); record != records_.end()) {
    if (record->second->modified_at < *built_at)
      throw Error("its record in .ninja_deps is older than it is");
    for (const uint32_t input : record->second->inputs) files.push_back(log_.paths[input]);
    return files;
  }
  const std::string stem =
      command.object.substr(0, command.object.size() - extension_of(command.object).size());
  for (const std::string& name : {command.option("-MF"), command.object + ".d", stem + ".d"}) {
    const std::string depfile = absolute_path(command.folder, name);
    if (name.empty() || !modified_at(depfile)) continue;
    for (const MakeRule& rule : parse_file(depfile, parse_make_rules)) {
      for (const std::string& input : rule.inputs)
        files.push_back(absolute_path(command.folder, input));
    }
    // The compiler writes it before the object, but never before the source was saved.
    for (const std::string& file : files) {
      if (modified_at(file) > modified_at(depfile)) throw Error(file + " is newer than " + depfile);
    }
    return files;
  }
  throw Error("it has no record in .ninja_deps and no depfile");
}

}  // namespace whittle::buildmap

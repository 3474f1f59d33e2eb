#include "build/buildmap/map_file.h"

#include <fmt/core.h>

#include <utility>

#include "base/compress.h"
#include "base/error.h"
#include "base/json.h"
#include "base/path.h"
#include "base/unicode.h"

namespace whittle::buildmap {
namespace {

std::string spaced(const std::set<std::string>& words) {
  return join({words.begin(), words.end()}, " ");
}

OrderedJson object_json(const Map::Object& object) {
  OrderedJson out = object_for(15);
  out["source"] = object.source;
  out["target"] = object.cmake_target;
  out["object"] = object.object;
  out["device"] = !object.code.backend.empty();
  out["symbols"] = object.code.kernels;
  out["deps"] = object.dependencies;
  out["offload_targets"] = object.code.targets;
  out["generator_inputs"] = object.generator_inputs;
  out["binaries"] = object.binaries;
  out["instrumented"] = object.code.instrumented;
  out["optimised_alone"] = object.code.optimised_alone;
  if (!object.opaque.empty()) out["opaque"] = object.opaque;
  out["host_names"] = spaced(object.code.host_names);
  if (!object.needs.empty()) out["needs"] = object.needs;
  if (const Map::Member& member = object.member; !member.of.empty()) {
    out["member"] = {{"of", member.of},
                     {"acts_unused", member.acts_unused},
                     {"defines", spaced(member.defines)},
                     {"involves", spaced(member.involves)}};
  }
  return out;
}

std::string opaque_binaries(const Map& map) {
  std::set<std::string> names;
  for (const Map::Object& object : map.objects) {
    if (!object.opaque.empty()) names.insert(object.binaries.begin(), object.binaries.end());
  }
  return names.empty() ? "every step" : shorten(join({names.begin(), names.end()}, ", "), 200);
}

std::string_view top_folder_of(std::string_view path) {
  return contains(path, "/") ? path.substr(0, path.find('/')) : "";
}

void refuse_new_files(const Json& document, const SourceTree& sources) {
  if (!document.contains("candidates")) throw Error("it does not list the files that it left out");
  std::set<std::string> used;
  for (const Json& object : document.at("objects"))
    used.merge(object.at("deps").get<std::set<std::string>>());
  for (const Json& source : document.at("sources"))
    used.insert(source.at("path").get<std::string>());
  const auto known = document.at("candidates").get<std::set<std::string>>();
  std::set<std::string_view> folders;
  for (const auto* paths : {&std::as_const(used), &known}) {
    for (const std::string& path : *paths) {
      if (!path.starts_with('/')) folders.insert(top_folder_of(path));
    }
  }
  for (const std::string& path : candidates_in(sources, used)) {
    // A copy with no `.git` may have held only some of the folders.
    if (!known.contains(valid_utf8(path)) &&
        (!document.value("unchecked", false) || folders.contains(top_folder_of(path))))
      throw Error(path + " is new, and the build may pick it up");
  }
}

}  // namespace

MapFile encode(const Map& map, const std::string& commit, const std::string& target) {
  std::vector<Map::Problem> problems = map.problems;
  for (const auto& [path, id] : map.sources) {
    if (valid_utf8(path) != path)
      problems.push_back({"", path, path + " has a name that JSON cannot hold"});
  }
  OrderedJson document = object_for(19);
  document.update({{"version", 2},
                   {"backend", map.backend},
                   {"commit", commit},
                   {"whittle_target", target},
                   {"incomplete", !problems.empty()}});
  MapFile file;
  if (!problems.empty()) {
    const Map::Problem& first = problems.front();
    file.reason = first.object.empty() ? first.cause : first.object + ": " + first.cause;
    if (problems.size() > 1) file.reason += fmt::format(" (and {} more)", problems.size() - 1);
    document["reason"] = file.reason;
    if (!any(problems, [](auto& problem) { return !problem.confined; })) {
      document["confined"] = true;
      file.reason += "; any compiled file counts for " + opaque_binaries(map);
    }
  }
  for (const char* list : {"errors", "objects", "binaries"}) document[list] = OrderedJson::array();
  for (const auto& [object, source, cause, confined] : problems)
    document["errors"].push_back({{"object", object}, {"source", source}, {"error", cause}});
  std::set<std::string> targets;
  size_t symbols = 0;
  size_t device_objects = 0;
  for (const Map::Object& object : map.objects) {
    document["objects"].push_back(object_json(object));
    targets.insert(object.code.targets.begin(), object.code.targets.end());
    symbols += object.code.kernels.size();
    device_objects += object.code.backend.empty() ? 0 : 1;
  }
  for (const auto& [name, ids] : map.binaries)
    document["binaries"].push_back({{"name", name}, {"ids", ids}});
  document["offload_targets"] = targets;
  document["sources"] = OrderedJson::array();
  for (const auto& [path, id] : map.sources)
    document["sources"].push_back({{"path", path}, {"id", id}});
  document["candidates"] = map.candidates;
  document["unchecked"] = map.unchecked;
  document["knows_members"] = map.knows_members;
  if (map.outside_words) document["outside_words"] = spaced(*map.outside_words);
  document["stats"] = {
      {"objects", map.objects.size()}, {"device_objects", device_objects}, {"symbols", symbols}};
  if (map.fingerprints) document["fingerprints"] = to_json(*map.fingerprints);
  file.bytes = gzip(dump_json(document));
  return file;
}

MapFile restamp(const std::string& cached_bytes, const SourceTree& sources,
                const std::string& commit, const std::string& target) {
  try {
    Json document = parse_json(cached_bytes);
    if (document.value("incomplete", true))
      throw Error("it is incomplete: " + document.value("reason", ""));
    if (!document.contains("sources") || document.at("sources").empty())
      throw Error("it does not list the contents of its sources");
    if (!target.empty() && document.value("whittle_target", "") != target)
      throw Error("it is of another target");
    for (const Json& source : document.at("sources")) {
      const std::string path = source.at("path");
      if (id_in(sources, path) != source.at("id").get<std::string>())
        throw Error(path + " has changed");
    }
    refuse_new_files(document, sources);
    document["commit"] = commit;
    document.erase("fingerprints");  // the build may have made more of files that it does not list
    return {gzip(document.dump()), ""};
  } catch (const std::exception& error) {
    Map refused;
    refused.problems.push_back(
        {"", "", std::string("cannot reuse the cached map: ") + error.what()});
    return encode(refused, commit, target);
  }
}

}  // namespace whittle::buildmap

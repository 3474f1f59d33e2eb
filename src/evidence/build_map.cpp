#include "evidence/build_map.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/path.h"
#include "evidence/fingerprints.h"
#include "evidence/kernel_name.h"

namespace whittle::evidence {
namespace {

// The paths of a list that lie in the repository. The others are absolute.
Strings own_paths(const Json& object, const char* key) {
  Strings paths;
  if (!object.contains(key)) return paths;
  for (const Json& entry : object.at(key).get_ref<const Json::array_t&>()) {
    const auto& text = entry.get_ref<const std::string&>();
    if (text.starts_with('/')) continue;
    if (auto path = normal_path(text)) paths.push_back(std::move(*path));
  }
  return paths;
}

std::string problem_of(const Json& document) {
  // Readers that know nothing of opaque objects must still take such a map for incomplete.
  if (!document.value("confined", false)) {
    if (std::string reason = document.value("reason", ""); !reason.empty()) return reason;
    if (document.value("incomplete", false)) return "it is marked incomplete";
  }
  if (document.at("objects").empty()) return "it lists no objects";
  for (const Json& object : document.at("objects")) {
    const std::string source = object.at("source");
    if (!object.value("error", "").empty()) return source + " could not be read";
    if (!object.contains("opaque") && (!object.contains("deps") || object.at("deps").empty()))
      return source + " has no dependencies";
  }
  return "";
}

BuildMap convert(const Json& document) {
  const int version = document.at("version");
  if (version != 1 && version != 2)
    throw Error("version " + std::to_string(version) + " is not known");
  BuildMap map;
  map.backend = version == 1 ? "cuda" : document.at("backend").get<std::string>();
  if (!has(Strings{"cuda", "rocm", "none"}, map.backend)) throw Error("the back end is not known");
  map.target = document.value("whittle_target", "");
  map.commit = document.value("commit", "");
  map.problem = problem_of(document);
  map.knows_members = document.value("knows_members", false);
  map.unchecked = document.value("unchecked", false);
  if (document.contains("outside_words"))
    map.outside_words = document.at("outside_words").get<std::string>();

  if (document.contains("fingerprints") &&
      document.at("fingerprints").at("version").get<int>() <= 2)
    map.fingerprints = pack(fingerprints_from(document.at("fingerprints")));

  std::map<std::string, uint32_t> binaries;
  const auto binary = [&](const std::string& name) {
    // By its file name alone, which an installed copy most often keeps.
    const auto [slot, inserted] = binaries.emplace(name_of(name), map.binaries.size());
    if (inserted) map.binaries.push_back({slot->first, {}});
    return slot->second;
  };
  for (const Json& entry : document.value("binaries", Json::array())) {
    const uint32_t index = binary(entry.at("name"));
    for (const std::string& id : entry.at("ids").get<Strings>())
      map.binaries[index].ids.push_back(id);
  }

  std::set<std::string> files;
  std::vector<std::pair<Strings, Strings>> paths;  // each object's files and inputs
  for (const Json& entry : document.at("objects")) {
    BuildMap::Object& object = map.objects.emplace_back();
    object.source = entry.at("source");
    object.host_names = entry.value("host_names", "");
    object.instrumented = entry.value("instrumented", false) && !object.host_names.empty();
    object.optimised_alone = entry.value("optimised_alone", false);
    object.opaque = entry.value("opaque", "");
    if (entry.contains("optimised_alone")) object.product = entry.at("object");
    for (const std::string& symbol : entry.value("symbols", Strings{}))
      object.kernels.push_back(normal_kernel_name(symbol));
    // vLLM's maps name only the CMake target, which is as near to a binary as they get.
    for (const std::string& name : entry.value("binaries", Strings{entry.value("target", "")}))
      object.binaries.push_back(binary(name));
    object.needs = entry.value("needs", std::vector<uint32_t>());
    if (any(object.needs, [&](uint32_t index) { return index >= document.at("objects").size(); }))
      throw Error("an object needs one that is not listed");
    if (entry.contains("member")) {
      const Json& member = entry.at("member");
      object.member = {{}, member.at("acts_unused"), member.at("defines"), member.at("involves")};
      for (const std::string& name : member.at("of").get<Strings>())
        object.member.of.push_back(binary(name));
    }
    auto& [read, inputs] =
        paths.emplace_back(own_paths(entry, "deps"), own_paths(entry, "generator_inputs"));
    if (!object.source.starts_with('/')) read.push_back(clamped_path(object.source));
    files.insert(read.begin(), read.end());
    files.insert(inputs.begin(), inputs.end());
  }
  map.files.assign(files.begin(), files.end());
  const auto indexes = [&](const Strings& list) {
    std::set<uint32_t> found;
    for (const std::string& path : list) found.insert(map.file(path).value_or(0));
    return std::vector(found.begin(), found.end());
  };
  for (size_t i = 0; i < map.objects.size(); ++i) {
    map.objects[i].files = indexes(paths[i].first);
    map.objects[i].inputs = indexes(paths[i].second);
  }
  return map;
}

}  // namespace

std::optional<uint32_t> BuildMap::file(std::string_view path) const {
  const auto found = std::lower_bound(files.begin(), files.end(), path);
  if (found == files.end() || *found != path) return std::nullopt;
  return static_cast<uint32_t>(found - files.begin());
}

bool is_cpp(std::string_view path) {
  return is_one_of(
      lower(extension_of(path)),
      ".c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inc .inl .ipp .tpp .tcc .cu .cuh .hip");
}

BuildMap read_build_map(const std::string& path) {
  const Json document = read_json_file(path);
  try {
    return convert(document);
  } catch (const std::exception& error) {
    throw Error(path + ": not a map of a build: " + error.what());
  }
}

}  // namespace whittle::evidence

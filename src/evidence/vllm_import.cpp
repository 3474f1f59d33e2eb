#include "evidence/vllm_import.h"

#include <fmt/core.h>

#include <set>

#include "base/json.h"
#include "evidence/kernel_name.h"

namespace whittle::evidence {
namespace {

uint64_t count_of(const Json& value) {
  if (!value.is_number_unsigned()) throw Error("a count or index is not a whole number");
  return value.get<uint64_t>();
}

std::string problem_of(const Json& row, uint64_t version, uint32_t covers) {
  const bool passed = row.at("passed");
  const bool complete = row.at("complete");
  const uint64_t dropped = count_of(row.at("dropped"));
  const bool traced = version == 3 && row.at("trace_complete").get<bool>();
  if (!passed) return "a job failed";
  if (!complete) return "a shard is missing";
  if (dropped != 0) return counted(dropped, "record") + " lost";
  if (version == 2) return "a version 2 table does not say whether its trace is complete";
  if (!traced || !row.value("recording_available", true)) return "its trace is incomplete";
  return covers == 0 ? "its back end is not known" : "";
}

void add_table(const Json& table, EvidenceBuilder& draft) {
  const uint64_t version = count_of(table.at("version"));
  if (version != 2 && version != 3) throw Error(fmt::format("version {} is not known", version));
  const std::string commit = lower(table.at("source").at("commit").get<std::string>());
  if (commit.empty()) throw Error("it names no commit");
  if (draft.commit.empty()) draft.commit = commit;
  Strings names = table.at("names").get<Strings>();
  for (std::string& name : names) name = normal_kernel_name(name);
  const auto& rows = table.at("rows").get_ref<const Json::object_t&>();
  if (rows.empty()) throw Error("it has no rows");
  for (const auto& [key, row] : rows) {
    Recording& recording = draft.recordings.emplace_back();
    recording.step = key;
    recording.commit = recording.made_at = commit;
    recording.covers = kernels_of(version == 2 ? "cuda" : row.at("backend").get<std::string>());
    recording.problem = problem_of(row, version, recording.covers);
    for (const Json& kernel : row.at("kernels").get_ref<const Json::array_t&>()) {
      const uint64_t index = count_of(kernel);
      if (index >= names.size())
        throw Error(fmt::format("the row '{}' names no known kernel", key));
      draft.facts.at(Fact::Launched, names[index]).set(draft.recordings.size() - 1);
      recording.launched = recording.covers;
    }
  }
}

// The tables list no binaries, but a step that launched a kernel had loaded the binary that holds
// it.
void infer_loads(const BuildMap& map, EvidenceBuilder& draft) {
  for (const BuildMap::Object& object : map.objects) {
    Bitmap launchers;
    for (const std::string& kernel : object.kernels)
      launchers |= draft.facts.at(Fact::Launched, kernel);
    for (const uint32_t binary : object.binaries)
      draft.facts.at(Fact::Loaded, map.binaries[binary].name) |= launchers;
  }
}

}  // namespace

EvidenceBuilder import_vllm(const Strings& map_files, const Strings& table_files,
                            Warnings& warnings) {
  EvidenceBuilder draft;
  for (const std::string& path : table_files) {
    const Json table = read_json_file(path);
    try {
      add_table(table, draft);
    } catch (const std::exception& error) {
      throw Error(path + ": not a kernel table: " + error.what());
    }
  }
  for (const std::string& path : map_files) {
    BuildMap map = read_build_map(path);
    const bool paired =
        any(draft.recordings, [&](const Recording& r) { return r.commit == lower(map.commit); });
    if (map.problem.empty() && !paired)
      map.problem = fmt::format("it is of commit '{}', and no table is", map.commit);
    if (!map.problem.empty())
      warnings.push_back(fmt::format("{} can add steps but not skip them: {}", path, map.problem));
    infer_loads(map, draft);
    draft.maps.push_back(std::move(map));
  }
  return draft;
}

void keep_other_backends(EvidenceBuilder& draft, const Evidence& older) {
  uint32_t replaced = 0;
  std::set<std::string> steps;
  for (const BuildMap& map : draft.maps) replaced |= kernels_of(map.backend);
  for (const Recording& recording : draft.recordings) {
    replaced |= recording.covers;
    steps.insert(recording.step);
  }
  Bitmap kept;
  for (size_t i = 0; i < older.recordings.size(); ++i) {
    const Recording& recording = older.recordings[i];
    const bool superseded = (recording.covers & replaced) != 0 ||
                            (recording.covers == 0 && steps.contains(recording.step));
    if (!superseded) kept.set(i);
  }
  draft.adopt(older, kept);
  for (const BuildMap& map : older.maps) {
    if ((kernels_of(map.backend) & replaced) == 0) draft.maps.push_back(map);
  }
}

}  // namespace whittle::evidence

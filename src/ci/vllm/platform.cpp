#include "ci/vllm/platform.h"

#include "base/files.h"
#include "base/path.h"
#include "ci/vllm/job_files.h"

namespace whittle::ci::vllm {
namespace {

bool is_index(const yaml::Node& document) { return document["job_dirs"].present(); }

Documents job_files_of(const yaml::Node& index, ReadContext& reading) {
  Documents jobs;
  for (const std::string& folder : index["job_dirs"].as_strings("job_dirs")) {
    // vLLM's generator lets the last of two equal keys win, and its files are read as they stand.
    for (auto& file :
         reading.parse_folder(clamped_path(folder), ".yaml", yaml::RepeatedKeys::LastWins))
      jobs.push_back(std::move(file));
  }
  if (jobs.empty()) index["job_dirs"].fail("job_dirs holds no .yaml file");
  return jobs;
}

// Its steps become Buildkite's, so documents in that format may stand beside the index.
pipeline::Pipeline read(const Documents& documents, ReadContext& reading) {
  buildkite::PipelineBuilder draft{reading.config, reading.warnings};
  draft.pipeline.loose_keys = true;
  Strings indexes;
  std::vector<yaml::Node> ordinary;
  for (const auto& [name, document] : documents) {
    if (!is_index(document)) {
      ordinary.push_back(document);
      continue;
    }
    indexes.push_back(name);
    for (const std::string& path : reading.tree.route(name)) indexes.push_back(path);
    read_job_files(draft, document, job_files_of(document, reading));
  }
  buildkite::read_documents(draft, ordinary);
  pipeline::Pipeline pipeline = buildkite::finish(std::move(draft));
  pipeline.config_files = std::move(indexes);
  return pipeline;
}

std::vector<Demand> demands(const Strings& labels) {
  std::vector<Demand> found;
  for (const std::string name : {"NIGHTLY", "RUN_ALL", "TORCH_NIGHTLY"}) {
    if (environment(name.c_str()) == "1") found.push_back({name + " is set", name == "NIGHTLY"});
  }
  // The generator then writes only the steps that were asked for.
  if (!environment("VLLM_CI_ONLY_STEP_KEYS").empty())
    found.push_back({"VLLM_CI_ONLY_STEP_KEYS is set", true});
  if (has(labels, "ready-run-all-tests"))
    found.push_back({"the label ready-run-all-tests is set", true});
  return found;
}

}  // namespace

const Platform kPlatform{.name = "vllm", .claims = is_index, .read = read, .demands = demands};

}  // namespace whittle::ci::vllm

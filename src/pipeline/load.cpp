#include "pipeline/load.h"

#include <algorithm>

#include "base/budget.h"
#include "base/parallel.h"
#include "base/path.h"
#include "pipeline/builder.h"

namespace whittle::pipeline {
namespace {

bool is_job_file(std::string_view path) { return path.ends_with(".yaml"); }

void check_builders(const config::Config& config, const Pipeline& pipeline) {
  if (!config.images) return;
  for (const config::Image& image : *config.images) {
    for (const yaml::Node& name : image.written["built_by"].as_scalars("built_by")) {
      Budget::spend(100 * pipeline.steps.size());
      Strings keys;
      for (const Step& step : pipeline.steps)
        keys.push_back(step.answers_to(name.text()) ? name.text() : step.key);
      if (!has(keys, name.text()))
        name.fail("built_by names no step '" + name.text() + "'" + suggest(name.text(), keys));
    }
  }
}

}  // namespace

Loader::Documents Loader::parse(const std::vector<Source>& sources, const Tree& tree,
                                bool job_files, Pipeline& pipeline) {
  std::vector<std::pair<std::string, std::string>> texts;
  for (const Source& source : sources) {
    const Strings route = tree.route(source.name);
    files_.insert(route.begin(), route.end());
    pipeline.files.insert(route.begin(), route.end());
    texts.emplace_back(source.name,
                       source.text ? *source.text : config::read_yaml_text(tree, source.name));
    allowance_.take(source.name, texts.back().second);
  }
  // vLLM's generator lets the last of two equal keys win, and its files are read as they stand.
  const auto repeated = job_files ? yaml::RepeatedKeys::LastWins : yaml::RepeatedKeys::Refuse;
  std::vector<std::vector<yaml::Node>> parsed(texts.size());
  parallel_for(texts.size(), [&](size_t i) {
    const auto known = parsed_.find(texts[i]);
    parsed[i] = known != parsed_.end() ? known->second
                                       : yaml::parse_all(texts[i].first, texts[i].second, repeated);
    if (parsed[i].empty() && !job_files)
      throw InputError(texts[i].first, 1, "the pipeline is empty");
  });
  Documents documents;
  for (size_t i = 0; i < texts.size(); ++i) {
    for (const yaml::Node& document : parsed[i]) documents.emplace_back(texts[i].first, document);
    used_.insert(&*parsed_.emplace(std::move(texts[i]), std::move(parsed[i])).first);
  }
  return documents;
}

Pipeline Loader::load(const config::Config& config, const std::vector<Source>& sources,
                      const Tree& tree, Warnings& warnings) {
  const Budget budget;
  used_.clear();
  allowance_ = {};
  Draft draft{config, warnings};
  draft.pipeline.root = yaml::Node::map();
  std::vector<yaml::Node> ordinary;
  for (const auto& [name, document] : parse(sources, tree, false, draft.pipeline)) {
    if (!document["job_dirs"].present()) {
      ordinary.push_back(document);
      continue;
    }
    draft.pipeline.config_files.push_back(name);
    for (const std::string& path : tree.route(name)) draft.pipeline.config_files.push_back(path);
    std::vector<Source> jobs;
    for (const std::string& written : document["job_dirs"].as_strings("job_dirs")) {
      const std::string folder = clamped_path(written);
      if (!has(job_folders_, folder)) job_folders_.push_back(folder);
      for (const auto& [path, kind] : tree.files(folder)) {
        Budget::spend(10'000);
        if (is_job_file(path)) jobs.push_back({path, {}});
      }
    }
    if (jobs.empty()) document["job_dirs"].fail("job_dirs holds no .yaml file");
    read_job_files(draft, document, parse(jobs, tree, true, draft.pipeline));
  }
  read_buildkite(draft, ordinary);
  link(draft);
  assign_jobs(draft.pipeline);
  check_builders(config, draft.pipeline);
  return std::move(draft.pipeline);
}

void Loader::forget_unused() {
  std::erase_if(parsed_, [&](const auto& entry) { return !used_.contains(&entry); });
}

bool Loader::reads(std::string_view path) const {
  return files_.contains(path) ||
         (is_job_file(path) &&
          std::any_of(job_folders_.begin(), job_folders_.end(),
                      [path](auto& folder) { return is_below(path, folder); }));
}

}  // namespace whittle::pipeline

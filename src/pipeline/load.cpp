#include "pipeline/load.h"

#include <algorithm>

#include "base/path.h"
#include "pipeline/builder.h"
#include "yaml/parse.h"

namespace whittle::pipeline {
namespace {

bool is_job_file(std::string_view path) { return path.ends_with(".yaml"); }

void check_builders(const config::Config& config, const Pipeline& pipeline) {
  if (!config.images) return;
  for (const config::Image& image : *config.images) {
    for (const yaml::Node& name : image.written["built_by"].as_scalars("built_by")) {
      Strings keys;
      for (const Step& step : pipeline.steps)
        keys.push_back(step.answers_to(name.text()) ? name.text() : step.key);
      if (!has(keys, name.text()))
        name.fail("built_by names no step '" + name.text() + "'" + suggest(name.text(), keys));
    }
  }
}

}  // namespace

const std::vector<yaml::Node>& Loader::documents(const Source& source, const Tree& tree,
                                                 bool job_file, Strings& files) {
  for (const std::string& path : tree.route(source.name)) {
    files.push_back(path);
    if (!has(files_, path)) files_.push_back(path);
  }
  const auto text = source.text ? source.text : tree.read(source.name);
  if (!text)
    throw InputError(source.name, 1, "cannot read the file: the commit or this clone lacks it");
  const std::pair key(source.name, *text);
  if (!parsed_.contains(key)) {
    // vLLM's generator lets the last of two equal keys win, and its files are read as they stand.
    const auto repeated = job_file ? yaml::RepeatedKeys::LastWins : yaml::RepeatedKeys::Refuse;
    auto parsed = yaml::parse_all(source.name, *text, repeated);
    if (parsed.empty() && !job_file) throw InputError(source.name, 1, "the pipeline is empty");
    parsed_[key] = std::move(parsed);
  }
  return parsed_[key];
}

Pipeline Loader::load(const std::vector<Source>& sources, const Tree& tree, Warnings& warnings) {
  Draft draft{config_, warnings};
  Strings& files = draft.pipeline.files;
  draft.pipeline.root = yaml::Node::map();
  std::vector<yaml::Node> ordinary;
  for (const Source& source : sources) {
    for (const yaml::Node& document : documents(source, tree, false, files)) {
      if (!document["job_dirs"].present()) {
        ordinary.push_back(document);
        continue;
      }
      draft.pipeline.config_files.push_back(files.empty() ? source.name : files.back());
      std::vector<std::pair<std::string, yaml::Node>> jobs;
      for (const std::string& written : document["job_dirs"].as_strings("job_dirs")) {
        const std::string folder = clamped_path(written);
        if (!has(job_folders_, folder)) job_folders_.push_back(folder);
        for (const std::string& path : tree.files(folder)) {
          if (!is_job_file(path)) continue;
          for (const yaml::Node& file : documents({path, {}}, tree, true, files))
            jobs.emplace_back(path, file);
        }
      }
      if (jobs.empty()) document["job_dirs"].fail("job_dirs holds no .yaml file");
      read_job_files(draft, document, jobs);
    }
  }
  read_buildkite(draft, ordinary);
  link(draft);
  check_builders(config_, draft.pipeline);
  return std::move(draft.pipeline);
}

bool Loader::reads(std::string_view path) const {
  return has(files_, path) ||
         (is_job_file(path) &&
          std::any_of(job_folders_.begin(), job_folders_.end(),
                      [path](auto& folder) { return is_below(path, folder); }));
}

}  // namespace whittle::pipeline

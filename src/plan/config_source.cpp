#include "plan/config_source.h"

#include "base/budget.h"
#include "ci/platform.h"

namespace whittle::plan {
namespace {

// A config under another name would be passed over in silence, with its `run_all`.
void refuse_misnamed_config(const Tree& tree) {
  for (const char* name :
       {".whittle.yml", ".Whittle.yaml", ".WHITTLE.YAML", ".whittle.YAML", ".whittle.yaml.txt"}) {
    if (tree.exists(name))
      throw InputError(name, 1, "whittle reads only .whittle.yaml; rename it, or pass --config");
  }
}

std::vector<ci::Source> sources_of(const config::Config& config) {
  std::vector<ci::Source> sources;
  for (const std::string& path : config.pipelines) sources.push_back({path, {}});
  return sources;
}

}  // namespace

ConfigSource::ConfigSource(const git::Checkout& checkout, const ProjectOptions& options,
                           const Tree& head) {
  Strings names;
  for (const std::string& file : options.pipelines) {
    const std::string path = checkout.path_of(file);
    const bool tracked = head.leads_to_entry(path);
    names.push_back(tracked ? path : file == "-" ? "(stdin)" : file);
    given_.push_back({names.back(), checkout.read(file)});
    sources_.push_back({names.back(), tracked ? std::nullopt : given_.back().text});
    tracked_ = tracked_ && tracked;
    edited_on_disk_ =
        edited_on_disk_ || (tracked && head.read(path, limits::kYamlBytes) != given_.back().text);
  }

  config_path_ = options.config.empty() ? config::kConfigFile : checkout.path_of(options.config);
  user_config_ = options.config.empty()
                     ? config::read_file(head, config_path_)
                     : config::parse(options.config, checkout.read(options.config));
  if (!user_config_.present()) refuse_misnamed_config(head);
  if (!options.config.empty() && !head.leads_to_entry(config_path_)) config_path_.clear();
  config_ = config::load(user_config_, names, head);
  if (config_.pipelines.empty()) {
    throw InputError(checkout.problem.empty()
                         ? "found no pipeline: commit .buildkite/pipeline.yml, name one in "
                           ".whittle.yaml, or pass --pipeline"
                         : checkout.problem);
  }
  if (given_.empty()) sources_ = sources_of(config_);

  if (const std::string& file = options.applied; !file.empty())
    applied_ = {file == "-" ? "(stdin)" : file, checkout.read(file)};

  for (const std::string& file : {options.config, options.applied}) {
    for (const std::string& path : checkout.paths_of(file)) config_files_.push_back(path);
  }
  for (const std::string& file :
       {std::string(config::kConfigFile), checkout.path_of(options.config)}) {
    config_files_.push_back(file);
    for (const std::string& path : head.route(file)) config_files_.push_back(path);
  }
}

pipeline::Pipeline ConfigSource::load_head(const Tree& head, Warnings& warnings) {
  pipeline::Pipeline pipeline =
      loader_.load(config_, given_.empty() ? sources_ : given_, head, warnings);
  config_files_.insert(config_files_.end(), pipeline.config_files.begin(),
                       pipeline.config_files.end());
  for (const ci::Platform* platform : ci::platforms()) {
    const Budget budget;
    if (applied_ && platform->added_words != nullptr)
      added_words_.merge(platform->added_words(pipeline, *applied_));
  }
  return pipeline;
}

pipeline::Pipeline ConfigSource::load_other(const Tree& tree) {
  std::vector<ci::Source> sources = sources_;
  std::erase_if(sources,
                [&](auto& source) { return !tracked_ || !tree.leads_to_entry(source.name); });
  try {
    Warnings ignored;
    return loader_.load(config_, sources, tree, ignored);
  } catch (const InputError&) {
    return {};
  }
}

// By that tree's own version of the config, as far as it has one.
config::Config ConfigSource::config_at(const Tree& tree) const {
  const bool own = config_path_ == config::kConfigFile || tree.leads_to_entry(config_path_);
  try {
    return config::load(own ? config::read_file(tree, config_path_) : user_config_,
                        given_.empty() ? Strings() : config_.pipelines, tree);
  } catch (const InputError&) {
    return config_;
  }
}

std::optional<pipeline::Pipeline> ConfigSource::load_by_own_config(const Tree& tree,
                                                                   const Strings& gone,
                                                                   bool doubt) const {
  const config::Config config = config_at(tree);
  std::vector<ci::Source> sources =
      given_.empty() && !config.pipelines.empty() ? sources_of(config) : sources_;
  const bool moved = std::erase_if(sources, [&](auto& source) {
                       return !source.text && !tree.leads_to_entry(source.name);
                     }) > 0;
  if (!doubt && !moved && config.pipelines == config_.pipelines) return std::nullopt;

  pipeline::Pipeline all;
  const auto add = [&](const std::vector<ci::Source>& files) {
    Budget::spend(limits::kWork / 1000);
    try {
      Warnings ignored;
      for (pipeline::Step& step : ci::Loader().load(config, files, tree, ignored).steps)
        all.steps.push_back(std::move(step));
    } catch (const InputError&) {
      return;
    }
  };
  add(sources);
  for (const std::string& path : moved ? gone : Strings()) add({{path, {}}});
  return all;
}

}  // namespace whittle::plan

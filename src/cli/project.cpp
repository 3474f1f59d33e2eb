#include "cli/project.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/yaml/parse.h"

namespace whittle::cli {
namespace {

// A config under another name would be passed over in silence, with its `run_all`.
void refuse_misnamed_config(const Tree& tree) {
  for (const char* name :
       {".whittle.yml", ".Whittle.yaml", ".WHITTLE.YAML", ".whittle.YAML", ".whittle.yaml.txt"}) {
    if (tree.exists(name))
      throw InputError(name, 1, "whittle reads only .whittle.yaml; rename it, or pass --config");
  }
}

}  // namespace

Project::Project(const Checkout& checkout, const ProjectOptions& options, const std::string& head,
                 Warnings& warnings)
    : checkout_(checkout), whole_files_(options.whole_files), head_(head) {
  try {
    tree_ = checkout.tree(head);
    read(options, warnings);
  } catch (const Error& error) {
    throw InputError(std::string("cannot read the config and pipeline: ") + error.what());
  }
}

void Project::read(const ProjectOptions& options, Warnings& warnings) {
  std::vector<pipeline::Source> given;
  Strings names;
  named_ = !options.pipelines.empty();
  for (const std::string& file : options.pipelines) {
    const std::string path = checkout_.path_of(file);
    const bool tracked = leads_to_entry(*tree_, path);
    names.push_back(tracked ? path : file == "-" ? "(stdin)" : file);
    given.push_back({names.back(), checkout_.read(file)});
    sources_.push_back({names.back(), tracked ? std::nullopt : given.back().text});
    tracked_ = tracked_ && tracked;
    edited_on_disk_ =
        edited_on_disk_ || (tracked && tree_->read(path, limits::kYamlBytes) != given.back().text);
  }

  config_path_ = options.config.empty() ? config::kConfigFile : checkout_.path_of(options.config);
  user_config_ = options.config.empty()
                     ? read_config(*tree_, config_path_)
                     : yaml::parse(options.config, checkout_.read(options.config));
  if (!user_config_.present()) refuse_misnamed_config(*tree_);
  if (!options.config.empty() && !leads_to_entry(*tree_, config_path_)) config_path_.clear();
  config_ = config::load(user_config_, names, *tree_);
  if (config_.pipelines.empty()) {
    throw InputError(checkout_.problem.empty()
                         ? "found no pipeline: commit .buildkite/pipeline.yml, name one in "
                           ".whittle.yaml, or pass --pipeline"
                         : checkout_.problem);
  }
  for (const std::string& path : named_ ? Strings() : config_.pipelines)
    sources_.push_back({path, {}});
  // Most of loading a pipeline leaves the other cores idle, so the images are read meanwhile.
  parallel_for(config_.images && config_.images->size() <= limits::kImages ? 2 : 1,
               [&](size_t task) {
                 if (task == 1) {
                   revisions_.images(*config_.images, head_);
                 } else {
                   pipeline_ = std::make_shared<const pipeline::Pipeline>(
                       loader_.load(config_, named_ ? given : sources_, *tree_, warnings));
                 }
               });

  config_files_ = pipeline_->config_files;
  for (const std::string& file : {options.config, options.applied}) {
    for (const std::string& path : checkout_.paths_of(file)) config_files_.push_back(path);
  }
  for (const std::string& file :
       {std::string(config::kConfigFile), checkout_.path_of(options.config)}) {
    config_files_.push_back(file);
    for (const std::string& path : tree_->route(file)) config_files_.push_back(path);
  }
}

// An empty pipeline if that commit's cannot be read, which makes every step new.
Project::SharedPipeline Project::pipeline_at(const std::string& commit, const Tree& tree) {
  if (commit == head_) return pipeline_;
  if (previous_.second && commit == previous_.first) return previous_.second;
  std::vector<pipeline::Source> sources = sources_;
  std::erase_if(sources,
                [&](auto& source) { return !tracked_ || !leads_to_entry(tree, source.name); });
  try {
    Warnings ignored;
    return std::make_shared<const pipeline::Pipeline>(
        loader_.load(config_, sources, tree, ignored));
  } catch (const InputError&) {
    return std::make_shared<const pipeline::Pipeline>();
  }
}

// By the base's own version of the config, as far as it has one.
config::Config Project::config_at(const Tree& tree) const {
  const bool own = config_path_ == config::kConfigFile || leads_to_entry(tree, config_path_);
  try {
    return config::load(own ? read_config(tree, config_path_) : user_config_,
                        named_ ? config_.pipelines : Strings(), tree);
  } catch (const InputError&) {
    return config_;
  }
}

Project::SharedPipeline Project::pipeline_before(const std::string& base,
                                                 const select::Span& span) {
  Strings gone;  // any of these may be the pipeline under its old name
  for (const lang::FileImpact& file : span.files) {
    const Change& change = file.change;
    if (change.before == EntryKind::File && change.after != EntryKind::File &&
        has(Strings{".yml", ".yaml", ".json"}, extension_of(change.path)))
      gone.push_back(change.path);
  }
  if (span.config_files.empty() && span.pipeline_files.empty() && gone.empty()) return nullptr;

  const Tree& tree = revisions_.tree(base);
  const config::Config config = config_at(tree);
  std::vector<pipeline::Source> sources;
  for (const std::string& path : named_ ? Strings() : config.pipelines)
    sources.push_back({path, {}});
  if (sources.empty()) sources = sources_;
  const bool moved = std::erase_if(sources, [&](auto& source) {
                       return !source.text && !leads_to_entry(tree, source.name);
                     }) > 0;
  if (!moved && span.config_files.empty() && config.pipelines == config_.pipelines &&
      (tracked_ || !span.old_pipeline))
    return span.old_pipeline;

  // Only the steps are filled in, and several may have one key.
  pipeline::Pipeline all;
  const auto add = [&](const std::vector<pipeline::Source>& files) {
    Budget::spend(limits::kWork / 1000);
    try {
      Warnings ignored;
      for (pipeline::Step& step : pipeline::Loader().load(config, files, tree, ignored).steps)
        all.steps.push_back(std::move(step));
    } catch (const InputError&) {
      return;
    }
  };
  add(sources);
  for (const std::string& path : moved ? gone : Strings()) add({{path, {}}});
  return std::make_shared<const pipeline::Pipeline>(std::move(all));
}

select::Span Project::span(const std::string& from, const std::string& to,
                           const evidence::Evidence* evidence, bool drift, Warnings& warnings) {
  lang::Options options{whole_files_, !drift, drift && config_.evidence.lenient};
  options.drifted = [&] {
    Strings paths;
    // Without that commit no recording is fresh, and each counts whole.
    if (!checkout_.repository || checkout_.repository->commit(evidence->commit) == nullptr)
      return paths;
    for (const Change& change : diff(evidence->commit, from)) paths.push_back(change.path);
    return paths;
  };
  return span_of(diff(from, to), from, to, evidence, options, warnings);
}

select::Span Project::pretend(const Strings& paths, const evidence::Evidence* evidence,
                              Warnings& warnings) {
  std::vector<Change> changes;
  for (const std::string& path : paths) {
    const EntryKind kind = tree_->kind(path);
    if (kind != EntryKind::Folder && !path.empty()) {
      changes.push_back({path, kind, kind == EntryKind::None ? EntryKind::File : kind});
      continue;
    }
    for (const auto& [file, own] : tree_->files(path)) changes.push_back({file, own, own});
  }
  select::Span span = span_of(changes, head_, head_, evidence, {.whole_files = true}, warnings);
  // Which definitions such a change would alter cannot be known.
  for (size_t i = 0; !span.pipeline_files.empty() && i < pipeline_->steps.size(); ++i)
    span.redefined.insert(pipeline_->steps[i].key);
  return span;
}

void Project::move_to(const std::string& commit) {
  if (!first_pipeline_) first_pipeline_ = pipeline_;
  revisions_.forget_all_but(head_);
  std::unique_ptr<Tree> tree = checkout_.tree(commit);
  bool edited = true;
  try {
    const std::vector<Change>& changes = diff(head_, commit);
    edited = std::any_of(changes.begin(), changes.end(),
                         [&](auto& change) { return loader_.reads(change.path); });
  } catch (const Unjudgeable&) {
    edited = true;
  }
  SharedPipeline moved = pipeline_;
  if (tracked_ && edited) {
    moved = pipeline_at(commit, *tree);
    if (moved->steps.empty()) moved = first_pipeline_;
    loader_.forget_unused();
  }
  previous_ = {std::exchange(head_, commit), std::exchange(pipeline_, moved)};
  tree_ = std::move(tree);
}

docker::Images Project::images_at(const std::string& commit,
                                  const std::set<std::string>& dockerfiles) {
  if (config_.images) return revisions_.images(*config_.images, commit);
  std::string commands;
  for (const pipeline::Step& step : pipeline_->steps) commands.append(step.command).append("\n");
  docker::Images images;
  docker::load_images(docker::discover_images(dockerfiles, commands), revisions_.tree(commit),
                      images);
  return images;
}

select::Span Project::span_of(std::vector<Change> changes, const std::string& from,
                              const std::string& to, const evidence::Evidence* evidence,
                              const lang::Options& options, Warnings& warnings) {
  const Tree& after = revisions_.tree(to);
  Strings links;
  std::set<std::string> dockerfiles;
  const auto note = [&](const std::string& path, EntryKind kind) {
    if (kind == EntryKind::Symlink) links.push_back(path);
    if (!config_.images && docker::is_dockerfile(path)) dockerfiles.insert(path);
  };
  if (!changes.empty() && (config_.follow_links || !config_.images)) after.walk("", note);
  std::sort(links.begin(), links.end());
  add_aliases(after, links, changes);

  select::Span span;
  span.files =
      lang::analyse(changes, revisions_.sources(from), revisions_.sources(to), evidence, options);
  for (const Change& change : changes) {
    note(change.path, EntryKind::File);
    if (is_config(change.path)) span.config_files.insert(change.path);
    if (loader_.reads(change.path)) span.pipeline_files.insert(change.path);
  }
  if (!changes.empty()) span.images = images_at(to, dockerfiles);
  for (const auto& image : span.images)
    warnings.insert(warnings.end(), image->warnings().begin(), image->warnings().end());
  span.old_images = span.images;
  // An image that was only discovered serves every step, so its past does not matter.
  if (config_.images && !changes.empty()) {
    docker::forget_outdated(span.old_images, changes);
    docker::load_images(*config_.images, revisions_.tree(from), span.old_images);
  }
  if (span.pipeline_files.empty() && !(edited_on_disk_ && to == head_)) return span;

  span.old_pipeline = pipeline_at(from, revisions_.tree(from));
  const auto newer = pipeline_at(to, after);
  for (const pipeline::Step& step : pipeline_->steps) {
    const pipeline::Step* was = span.old_pipeline->find(step.key);
    const pipeline::Step* is = newer->find(step.key);
    if (was == nullptr || is == nullptr || was->definition != is->definition)
      span.redefined.insert(step.key);
  }
  return span;
}

void Project::compare_with_collected(const evidence::Evidence* evidence, select::Span& span) const {
  if (tracked_ || evidence == nullptr || evidence->definitions.empty()) return;
  for (const pipeline::Step& step : pipeline_->steps) {
    const auto seen = evidence->definitions.find(step.key);
    if (seen == evidence->definitions.end() || seen->second != step.definition)
      span.redefined.insert(step.key);
  }
}

}  // namespace whittle::cli

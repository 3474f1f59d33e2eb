#include "cli/project.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/files.h"
#include "base/path.h"
#include "yaml/parse.h"

namespace whittle::cli {
namespace fs = std::filesystem;

std::string read_input(const std::string& file) {
  try {
    return read_file(file, size_t{32} << 20U);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

Checkout::Checkout(const std::string& folder) {
  try {
    root = repository.emplace(folder).work_tree();
  } catch (const Error& error) {
    problem = error.what();
    std::error_code ignored;
    root = fs::weakly_canonical(folder, ignored).string();
  }
}

yaml::Node read_user_config(const std::string& file, const Tree& tree) {
  if (!file.empty()) return yaml::parse(file, read_input(file));
  const std::string usual(config::kConfigFile);
  if (!tree.exists(usual)) return {};
  const auto text = tree.read(usual);
  if (!text) throw InputError(usual, 1, "cannot read the file: this clone lacks its content");
  return yaml::parse(usual, *text);
}

Project::Project(const Checkout& checkout, const ProjectOptions& options, const std::string& head,
                 Warnings& warnings)
    : checkout_(checkout), head_(head), tree_(tree_of(head)), whole_files_(options.whole_files) {
  std::vector<pipeline::Source> sources;
  Strings names;
  bool all_tracked = true;
  for (const std::string& file : options.pipelines) {
    const std::string path = in_repository(file);
    const bool tracked = !path.empty() && tree_->exists(path);
    sources.push_back({tracked ? path : file == "-" ? "(stdin)" : file, read_input(file)});
    names.push_back(sources.back().name);
    all_tracked = all_tracked && tracked;
    edited_on_disk_ = edited_on_disk_ || (tracked && tree_->read(path) != sources.back().text);
  }
  const yaml::Node user = read_user_config(options.config, *tree_);
  config_ = config::load(user, names, *tree_);
  if (config_.pipelines.empty()) {
    throw InputError(checkout.problem.empty()
                         ? "found no pipeline: commit .buildkite/pipeline.yml, name one in "
                           ".whittle.yaml, or pass --pipeline"
                         : checkout.problem);
  }
  if (sources.empty()) {
    for (const std::string& path : config_.pipelines) sources.push_back({path, {}});
  }
  for (size_t i = 0; all_tracked && i < sources.size(); ++i)
    tracked_.push_back({sources[i].name, {}});
  pipeline_ = std::make_shared<const pipeline::Pipeline>(loader_.load(sources, *tree_, warnings));

  config_files_ = pipeline_->config_files;
  for (const std::string& file :
       {std::string(config::kConfigFile), in_repository(options.config)}) {
    config_files_.push_back(file);
    for (const std::string& path : tree_->route(file)) config_files_.push_back(path);
  }
}

std::unique_ptr<Tree> Project::tree_of(const std::string& commit) const {
  if (commit.empty() || !checkout_.repository) return std::make_unique<DiskTree>(checkout_.root);
  return checkout_.repository->tree(commit);
}

Project::Revision& Project::revision(const std::string& commit) {
  const auto found = revisions_.find(commit);
  return found != revisions_.end() ? found->second
                                   : revisions_.try_emplace(commit, tree_of(commit)).first->second;
}

const std::vector<Change>& Project::diff(const std::string& from, const std::string& to) {
  if (!checkout_.repository) throw Error(checkout_.problem);
  const auto found = diffs_.find({from, to});
  if (found != diffs_.end()) return found->second;
  const git::Repository& repository = *checkout_.repository;
  return diffs_[{from, to}] =
             to.empty() ? repository.diff_to_work_tree(from) : repository.diff(from, to);
}

impact::Options Project::impact_options(const std::string& from, bool drift,
                                        const evidence::Evidence* evidence) {
  impact::Options options{whole_files_, !drift, drift && config_.evidence.lenient};
  options.drifted = [this, from, evidence] {
    Strings paths;
    // Without that commit no recording is fresh, and each counts whole.
    if (!checkout_.repository || checkout_.repository->commit(evidence->commit) == nullptr)
      return paths;
    for (const Change& change : diff(evidence->commit, from)) paths.push_back(change.path);
    return paths;
  };
  return options;
}

// The path in the repository of a file named on the command line; "" if it lies outside.
std::string Project::in_repository(const std::string& file) const {
  if (file.empty() || file == "-" || checkout_.root.empty()) return "";
  std::error_code ignored;
  const fs::path full = fs::absolute(file, ignored);
  const std::string path =
      (fs::weakly_canonical(full.parent_path(), ignored) / full.filename()).string();
  return is_below(path, checkout_.root) ? std::string(relative_to(path, checkout_.root)) : "";
}

// An empty pipeline if that commit's cannot be read, which makes every step new.
std::shared_ptr<const pipeline::Pipeline> Project::pipeline_at(const std::string& commit,
                                                               const Tree& tree) {
  if (commit == head_) return pipeline_;
  if (previous_pipeline_ && commit == previous_head_) return previous_pipeline_;
  std::vector<pipeline::Source> sources = tracked_;
  std::erase_if(sources, [&](const pipeline::Source& source) { return !tree.exists(source.name); });
  try {
    Warnings ignored;
    return std::make_shared<const pipeline::Pipeline>(loader_.load(sources, tree, ignored));
  } catch (const InputError&) {
    return std::make_shared<const pipeline::Pipeline>();
  }
}

select::Span Project::span(const std::string& from, const std::string& to,
                           const evidence::Evidence* evidence, bool drift, Warnings& warnings) {
  return span_of(diff(from, to), from, to, evidence, impact_options(from, drift, evidence),
                 warnings);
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
  std::erase_if(revisions_, [&](const auto& entry) { return entry.first != head_; });
  diffs_.clear();
  const std::vector<Change>& changes = diff(head_, commit);
  std::unique_ptr<Tree> tree = tree_of(commit);
  auto moved = pipeline_;
  if (!tracked_.empty() && std::any_of(changes.begin(), changes.end(), [&](const Change& change) {
        return loader_.reads(change.path);
      })) {
    moved = pipeline_at(commit, *tree);
    if (moved->steps.empty()) moved = first_pipeline_;
    loader_.forget_unused();
  }
  previous_head_ = std::exchange(head_, commit);
  previous_pipeline_ = std::exchange(pipeline_, moved);
  tree_ = std::move(tree);
}

std::vector<docker::Image> Project::images_at(const std::string& commit, const Listing& listing,
                                              const std::vector<Change>& changes,
                                              Warnings& warnings) {
  const Tree& tree = *revision(commit).tree;
  if (config_.images) {
    auto between = diffs_.find({images_commit_, commit});
    if (between == diffs_.end()) between = diffs_.find({commit, images_commit_});
    const auto outdates = [&](const Change& change) {
      return std::any_of(images_.begin(), images_.end(),
                         [&](auto& image) { return image.outdated_by(change); });
    };
    if (images_.empty() || between == diffs_.end() ||
        std::any_of(between->second.begin(), between->second.end(), outdates))
      images_ = docker::load_images(*config_.images, tree, warnings);
    images_commit_ = commit;
    return images_;
  }
  std::string commands;
  for (const pipeline::Step& step : pipeline_->steps) commands.append(step.command).append("\n");
  return docker::load_images(docker::discover_images(listing, changes, commands), tree, warnings);
}

select::Span Project::span_of(std::vector<Change> changes, const std::string& from,
                              const std::string& to, const evidence::Evidence* evidence,
                              const impact::Options& options, Warnings& warnings) {
  const Tree* before = revision(from).tree.get();
  const Tree* after = revision(to).tree.get();
  const bool walk = !changes.empty() && (config_.follow_links || !config_.images);
  const Listing listing = walk ? after->files("") : Listing();
  add_aliases(*after, listing, changes);
  select::Span span;
  span.files =
      impact::analyse(changes, revision(from).outlines, revision(to).outlines, evidence, options);
  if (!changes.empty()) span.images = images_at(to, listing, changes, warnings);
  for (const Change& change : changes) {
    if (has(config_files_, change.path)) span.config_files.insert(change.path);
    if (loader_.reads(change.path)) span.pipeline_files.insert(change.path);
  }
  if (span.pipeline_files.empty() && !(edited_on_disk_ && to == head_)) return span;

  span.old_pipeline = pipeline_at(from, *before);
  const auto newer = pipeline_at(to, *after);
  for (const pipeline::Step& step : pipeline_->steps) {
    const pipeline::Step* was = span.old_pipeline->find(step.key);
    const pipeline::Step* is = newer->find(step.key);
    if (was == nullptr || is == nullptr || was->definition != is->definition)
      span.redefined.insert(step.key);
  }
  return span;
}

void Project::compare_with_collected(const evidence::Evidence* evidence, select::Span& span) const {
  if (!tracked_.empty() || evidence == nullptr || evidence->definitions.empty()) return;
  for (const pipeline::Step& step : pipeline_->steps) {
    const auto seen = evidence->definitions.find(step.key);
    if (seen == evidence->definitions.end() || seen->second != step.definition)
      span.redefined.insert(step.key);
  }
}

}  // namespace whittle::cli

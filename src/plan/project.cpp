#include "plan/project.h"

#include <utility>

#include "base/limits.h"
#include "base/parallel.h"

namespace whittle::plan {

Project::Project(const git::Checkout& opened, const ProjectOptions& options, std::string head,
                 Warnings& warnings)
    : checkout(opened), revisions(opened), head_(std::move(head)) {
  try {
    tree_ = checkout.tree(head_);
    config_source_ = std::make_unique<ConfigSource>(checkout, options, *tree_);
    // Most of loading a pipeline leaves the other cores idle, so the images are read meanwhile.
    const auto& images = config().images;
    parallel_for(images && images->size() <= limits::kImages ? 2 : 1, [&](size_t task) {
      if (task == 1) {
        revisions.images(*images, head_);
      } else {
        pipeline_ =
            std::make_shared<const pipeline::Pipeline>(config_source_->load_head(*tree_, warnings));
      }
    });
  } catch (const Error& error) {
    throw InputError(std::string("cannot read the config and pipeline: ") + error.what());
  }
}

SharedPipeline Project::pipeline_at(const std::string& revision) {
  if (revision == head_) return pipeline_;
  if (previous_.second && revision == previous_.first) return previous_.second;
  return std::make_shared<const pipeline::Pipeline>(
      config_source_->load_other(revisions.tree(revision)));
}

void Project::move_to(const std::string& commit) {
  if (!first_pipeline_) first_pipeline_ = pipeline_;
  revisions.forget_all_but(head_);
  bool edited = true;
  try {
    const std::vector<Change>& changes = revisions.diff(head_, commit);
    edited = any(changes, [&](auto& change) { return config_source_->is_pipeline(change.path); });
  } catch (const UntrustedDiff&) {
    edited = true;
  }
  SharedPipeline moved = pipeline_;
  if (config_source_->tracked() && edited) {
    moved = pipeline_at(commit);
    if (moved->steps.empty()) moved = first_pipeline_;
    config_source_->forget_unused();
  }
  previous_ = {std::exchange(head_, commit), std::exchange(pipeline_, moved)};
  tree_ = checkout.tree(commit);
}

}  // namespace whittle::plan

#pragma once

#include "plan/config_source.h"
#include "plan/revisions.h"

namespace whittle::plan {

using SharedPipeline = std::shared_ptr<const pipeline::Pipeline>;

// The config and pipeline of one revision, the head, with a way to every other. A revision is a
// commit, or "" for the files on disk.
class Project {
 public:
  // Throws InputError.
  Project(const git::Checkout& checkout, const ProjectOptions& options, std::string head,
          Warnings& warnings);
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;

  const std::string& head() const { return head_; }
  const Tree& tree() const { return *tree_; }
  const ConfigSource& origin() const { return *config_source_; }
  const config::Config& config() const { return config_source_->config(); }
  const pipeline::Pipeline& pipeline() const { return *pipeline_; }
  // Empty if that revision's cannot be read.
  SharedPipeline pipeline_at(const std::string& revision);

  // Takes the pipeline of another commit, if it has one, and keeps the config. Forgets what was
  // read of other commits.
  void move_to(const std::string& commit);

  const git::Checkout& checkout;
  Revisions revisions;

 private:
  std::string head_;
  std::unique_ptr<Tree> tree_;
  std::unique_ptr<ConfigSource> config_source_;
  SharedPipeline pipeline_;
  std::pair<std::string, SharedPipeline> previous_;  // the head before move_to()
  SharedPipeline first_pipeline_;                    // for the commits that have none
};

}  // namespace whittle::plan

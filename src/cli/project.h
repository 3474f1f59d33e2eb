#pragma once

#include "cli/revisions.h"
#include "pipeline/load.h"
#include "select/inputs.h"

namespace whittle::cli {

struct ProjectOptions {
  std::string repo = ".";
  std::string config;  // on disk; "" for the head commit's
  Strings pipelines;   // likewise
  bool whole_files = false;
  std::string applied{};  // another generator's pipeline; no step of it can be compared
};

// The config and pipeline of one revision, and what differs between it and others.
class Project {
 public:
  // Reads `head`, or the files on disk if it is "". Throws InputError.
  Project(const Checkout& checkout, const ProjectOptions& options, const std::string& head,
          Warnings& warnings);
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;

  const config::Config& config() const { return config_; }
  const pipeline::Pipeline& pipeline() const { return *pipeline_; }
  const Tree& tree() const { return *tree_; }

  // These take commits, or "" for the files on disk, and throw Error.
  const std::vector<Change>& diff(const std::string& from, const std::string& to) {
    return revisions_.diff(from, to);
  }
  select::Span span(const std::string& from, const std::string& to,
                    const evidence::Evidence* evidence, bool drift, Warnings& warnings);
  // The span of a change that has not been made: to all of each of these paths of the head.
  select::Span pretend(const Strings& paths, const evidence::Evidence* evidence,
                       Warnings& warnings);
  // The steps that `base` has by its own config; null if `span` cannot have changed them.
  std::shared_ptr<const pipeline::Pipeline> pipeline_before(const std::string& base,
                                                            const select::Span& span);

  bool is_config(const std::string& path) const { return has(config_files_, path); }
  // For a pipeline that no commit holds: adds the steps that are not as `collect` saw them.
  void compare_with_collected(const evidence::Evidence* evidence, select::Span& span) const;

  // Takes the pipeline of another commit, if it has one, and keeps the config. Forgets what was
  // read of other commits.
  void move_to(const std::string& commit);

 private:
  using SharedPipeline = std::shared_ptr<const pipeline::Pipeline>;

  void read(const ProjectOptions& options, Warnings& warnings);
  select::Span span_of(std::vector<Change> changes, const std::string& from, const std::string& to,
                       const evidence::Evidence* evidence, const lang::Options& options,
                       Warnings& warnings);
  docker::Images images_at(const std::string& commit, const std::set<std::string>& dockerfiles);
  config::Config config_at(const Tree& tree) const;
  SharedPipeline pipeline_at(const std::string& commit, const Tree& tree);

  const Checkout& checkout_;
  Revisions revisions_{checkout_};
  bool whole_files_;

  std::string head_;
  std::unique_ptr<Tree> tree_;
  yaml::Node user_config_;
  config::Config config_;
  std::string config_path_;  // "" if no commit holds the config
  Strings config_files_;

  pipeline::Loader loader_;
  SharedPipeline pipeline_;
  std::vector<pipeline::Source> sources_;  // with no text if the tree has the file
  bool named_ = false;                     // by flags
  bool tracked_ = true;                    // every source is a file of the repository
  bool edited_on_disk_ = false;

  std::pair<std::string, SharedPipeline> previous_;  // the head before move_to()
  SharedPipeline first_pipeline_;                    // for the commits that have none
};

}  // namespace whittle::cli

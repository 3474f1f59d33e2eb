#pragma once

#include <memory>
#include <optional>
#include <string>

#include "git/repository.h"
#include "pipeline/load.h"
#include "select/inputs.h"

namespace whittle::cli {

struct ProjectOptions {
  std::string repo = ".";
  std::string config;  // on disk; "" for the head commit's
  Strings pipelines;   // likewise
  bool whole_files = false;
};

// A repository, or the plain folder if it cannot be opened as one.
struct Checkout {
  explicit Checkout(const std::string& folder);

  // "" if there is no commit, so that the files on disk are read.
  std::string head() const { return repository ? repository->resolve("HEAD").value_or("") : ""; }

  std::optional<git::Repository> repository;
  std::string problem;  // why there is no repository
  std::string root;     // of the files on disk; "" in a bare repository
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

  // What differs from one commit to another, or to the files on disk if `to` is "". Throws Error.
  select::Span span(const std::string& from, const std::string& to,
                    const evidence::Evidence* evidence, bool drift, Warnings& warnings);

  // The span of a change that has not been made: to all of each of these paths of the head.
  select::Span pretend(const Strings& paths, const evidence::Evidence* evidence,
                       Warnings& warnings);
  // Takes the pipeline of another commit, if it has one, and keeps the config. Forgets what was
  // read of other commits.
  void move_to(const std::string& commit);
  const Tree& tree() const { return *tree_; }

  // For a pipeline that no commit holds: adds the steps that are not as `collect` saw them.
  void compare_with_collected(const evidence::Evidence* evidence, select::Span& span) const;

 private:
  struct Revision {
    explicit Revision(std::unique_ptr<Tree> files) : tree(std::move(files)) {}

    std::unique_ptr<Tree> tree;
    impact::OutlineCache outlines{*tree};
  };

  std::unique_ptr<Tree> tree_of(const std::string& commit) const;
  Revision& revision(const std::string& commit);
  select::Span span_of(std::vector<Change> changes, const std::string& from, const std::string& to,
                       const evidence::Evidence* evidence, const impact::Options& options,
                       Warnings& warnings);
  std::vector<docker::Image> images_at(const std::string& commit, const Listing& listing,
                                       const std::vector<Change>& changes, Warnings& warnings);
  const std::vector<Change>& diff(const std::string& from, const std::string& to);
  impact::Options impact_options(const std::string& from, bool drift,
                                 const evidence::Evidence* evidence);
  std::string in_repository(const std::string& file) const;
  std::shared_ptr<const pipeline::Pipeline> pipeline_at(const std::string& commit,
                                                        const Tree& tree);

  const Checkout& checkout_;
  std::string head_;
  std::unique_ptr<Tree> tree_;
  Strings config_files_;
  config::Config config_;
  pipeline::Loader loader_{config_};
  std::vector<pipeline::Source> tracked_;  // empty unless every source is a file of the repository
  bool edited_on_disk_ = false;
  bool whole_files_;
  std::string images_commit_;
  std::vector<docker::Image> images_;  // the config's, as last read
  std::string previous_head_;
  std::shared_ptr<const pipeline::Pipeline> previous_pipeline_;
  std::shared_ptr<const pipeline::Pipeline> first_pipeline_;
  std::map<std::string, Revision> revisions_;
  std::map<std::pair<std::string, std::string>, std::vector<Change>> diffs_;
  std::shared_ptr<const pipeline::Pipeline> pipeline_;
};

// A file that the user named; `-` is stdin. Throws InputError.
std::string read_input(const std::string& file);

// The user's config from disk or from `tree`; absent if there is none. Throws InputError.
yaml::Node read_user_config(const std::string& file, const Tree& tree);

}  // namespace whittle::cli

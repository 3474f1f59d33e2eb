#pragma once

#include "ci/loader.h"
#include "git/checkout.h"

namespace whittle::plan {

struct ProjectOptions {
  std::string repo = ".";
  std::string config;     // on disk; "" for the head commit's
  Strings pipelines;      // likewise
  std::string applied{};  // another generator's pipeline; no step of it can be compared
};

// Where the config and the pipeline come from: flags, or the files of the head. It reads the same
// places in other commits.
class ConfigSource {
 public:
  // Reads the config. Throws InputError or Error.
  ConfigSource(const git::Checkout& checkout, const ProjectOptions& options, const Tree& head);

  const config::Config& config() const { return config_; }
  // Every source is a file of the repository.
  bool tracked() const { return tracked_; }
  // A source that a flag names is not as the head has it.
  bool edited_on_disk() const { return edited_on_disk_; }
  // The pipeline that `--apply-to` names, if it does.
  const std::optional<ci::Source>& applied() const { return applied_; }
  // By a step's key, the words that that pipeline adds to the head's.
  const std::map<std::string, Strings>& added_words() const { return added_words_; }
  bool is_config(const std::string& path) const { return has(config_files_, path); }
  bool is_pipeline(std::string_view path) const { return loader_.reads(path); }

  // Throws InputError.
  pipeline::Pipeline load_head(const Tree& head, Warnings& warnings);
  // By the head's config. Empty if it cannot be read, which makes every step new.
  pipeline::Pipeline load_other(const Tree& tree);
  // The steps that `tree` has by its own config; several may share a key. If a source has moved,
  // any of `gone` may be it. None if load_other() would do, unless that is in `doubt`.
  std::optional<pipeline::Pipeline> load_by_own_config(const Tree& tree, const Strings& gone,
                                                       bool doubt) const;
  void forget_unused() { loader_.forget_unused(); }

 private:
  config::Config config_at(const Tree& tree) const;

  yaml::Node user_config_;
  config::Config config_;
  std::string config_path_;  // "" if no commit holds the config
  Strings config_files_;
  ci::Loader loader_;
  std::vector<ci::Source> given_;    // by flags, as they are on disk
  std::vector<ci::Source> sources_;  // with no text if the tree has the file
  std::optional<ci::Source> applied_;
  std::map<std::string, Strings> added_words_;
  bool tracked_ = true;
  bool edited_on_disk_ = false;
};

}  // namespace whittle::plan

// A CI platform, or a dialect of one. To add one, give it a folder with a Platform, and a line in
// platforms.cpp.
#pragma once

#include <optional>
#include <span>

#include "ci/build.h"
#include "ci/ci_scripts.h"
#include "ci/read_context.h"
#include "git/repository.h"
#include "select/decision.h"

namespace whittle::ci {

// What `generate` is asked to put in a platform's output, beside the decision.
struct Output {
  struct Recording {
    std::string variant;
    std::string store;
    bool for_later_pushes = false;  // and not for the store
  };

  // The steps after a mapped build, which are held back to be decided again.
  struct Later {
    Strings flags;      // by which a later job asks the same question
    std::string* text;  // receives their output, if there are any
  };

  const config::Config* config = nullptr;
  std::optional<Recording> record{};
  std::optional<Later> later{};
  std::optional<Source>
      applied{};  // another generator's pipeline, to mark and wrap in place of ours
  // By which a later job reads the same config and pipeline. None if it cannot.
  std::optional<Strings> project_flags{};
  bool shadow = false;
  bool omit_skipped = false;
  bool picker = false;
  bool score = false;
  size_t job_limit = 0;  // of one upload; 0 for none
};

using Commands = std::vector<std::pair<std::string, std::string>>;

// The job that this process runs in.
struct ThisJob {
  size_t step;
  std::string leg;      // tells it from the step's other legs, if those are open
  size_t scripts;       // how many it must be seen to run
  bool may_be_emptied;  // nothing would miss what they make
  std::string shard;    // "I/N" if its tests are dealt; or ""
  bool follows_plan;    // it starts after the build is decided
};

// What `init` makes of a pipeline that a project has already.
struct Adoption {
  struct AdoptOptions {
    std::string file;
    std::string action;  // a published one; "" for the copy in the project
    bool in_job = false;
    std::string repository{};  // "owner/name", if the clone tells
    Strings beside{};          // all the files that are adopted at once
  };
  // Why, by a job's file and id.
  using LeftAlone = std::map<std::pair<std::string, std::string>, std::string>;

  std::map<std::string, std::string> texts;  // of the files that it changes
  LeftAlone left_alone;
  Strings notes;
};

// What a build asks of the generator whose dialect the pipeline is in.
struct Demand {
  std::string how;  // as in "NIGHTLY is set"
  bool optional_too;
};

// Each part is optional. Those that read or write throw InputError.
struct Platform {
  std::string_view name;  // for --format and --platform

  // A pipeline is read by the first platform that claims one of its documents.
  bool (*claims)(const yaml::Node& document) = nullptr;
  pipeline::Pipeline (*read)(const Documents& documents, ReadContext& reading) = nullptr;

  // What the environment says of this build; none outside the platform. `repository` may be null.
  std::optional<Build> (*build)(const git::Repository* repository, Warnings& warnings) = nullptr;

  // The ways in which this build asks for every step. `labels` are its pull request's.
  std::vector<Demand> (*demands)(const Strings& labels) = nullptr;

  std::optional<ThisJob> (*this_job)(const pipeline::Pipeline& pipeline, bool after_map) = nullptr;

  void (*find_ci_scripts)(CiScripts& ci_scripts) = nullptr;

  std::string (*write)(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                       const Output& output, Warnings& warnings) = nullptr;
  // The words that another generator's pipeline adds to each step, by the step's key. Under "" is
  // the command that ran the generator.
  std::map<std::string, Strings> (*added_words)(const pipeline::Pipeline& pipeline,
                                                const Source& applied) = nullptr;
  // An output of only the `picked` steps, for a build in which the steps `ran` were started.
  std::string (*pick)(const pipeline::Pipeline& pipeline, const Strings& picked,
                      const Strings& ran) = nullptr;
  // An output that fails the build and shows `error`, where an empty one would pass.
  std::string (*failure)(std::string_view error) = nullptr;

  // For `init`: a pipeline of these keys and commands.
  std::string (*first_steps)(const Commands& commands) = nullptr;
  // Also for `init`: the files of `tree` that it can adopt, and the edits by which one calls
  // whittle.
  Strings (*adoptable)(const Tree& tree) = nullptr;
  Adoption (*adopt)(const Adoption::AdoptOptions& options, const pipeline::Pipeline& pipeline,
                    const Tree& tree) = nullptr;
  // What whittle will be able to do for each job of the edited pipeline, as lines of text.
  std::string (*prospects)(const pipeline::Pipeline& pipeline,
                           const Adoption::LeftAlone& left_alone, bool tests,
                           const Tree& tree) = nullptr;
  // Also for `init`: where the CI's own files go, which of pipelines/ they are, and what is left to
  // do.
  struct Setup {
    std::string_view folder;
    std::string_view templates;
    std::string_view last_step;
  } setup{};
};

std::span<const Platform* const> platforms();

// Null if there is none of this name.
const Platform* platform_named(std::string_view name);

// An empty one outside every platform.
Build current_build(const git::Repository* repository, Warnings& warnings);

}  // namespace whittle::ci

// A CI platform, or a dialect of one. To add one, give it a folder with a Platform, and a line in
// platforms.cpp.
#pragma once

#include <optional>
#include <span>

#include "ci/build.h"
#include "ci/machinery.h"
#include "ci/reading.h"
#include "git/repository.h"
#include "select/decision.h"

namespace whittle::ci {

// What `generate` is asked to put in a platform's output, beside the decision.
struct Output {
  struct Recording {
    std::string variant;
    std::string store;
  };

  std::optional<Recording> record{};
  std::optional<Source> applied{};  // another generator's pipeline, to mark in place of ours
  // By which a later job reads the same config and pipeline. None if it cannot.
  std::optional<Strings> project_flags{};
  bool shadow = false;
  bool omit_skipped = false;
  bool picker = false;
  size_t job_limit = 0;  // of one upload; 0 for none
};

using Commands = std::vector<std::pair<std::string, std::string>>;

// Each part is optional. Those that read or write throw InputError.
struct Platform {
  std::string_view name;  // for --format and --platform

  // A pipeline is read by the first platform that claims one of its documents.
  bool (*claims)(const yaml::Node& document) = nullptr;
  pipeline::Pipeline (*read)(const Documents& documents, Reading& reading) = nullptr;

  // What the environment says of this build; none outside the platform. `repository` may be null.
  std::optional<Build> (*build)(const git::Repository* repository, Warnings& warnings) = nullptr;

  void (*find_machinery)(Machinery& machinery) = nullptr;

  std::string (*write)(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                       const Output& output, Warnings& warnings) = nullptr;
  // An output of only the `picked` steps, for a build in which the steps `ran` were started.
  std::string (*pick)(const pipeline::Pipeline& pipeline, const Strings& picked,
                      const Strings& ran) = nullptr;
  // An output that fails the build and shows `error`, where an empty one would pass.
  std::string (*failure)(std::string_view error) = nullptr;

  // For `init`: a pipeline of these keys and commands.
  std::string (*first_steps)(const Commands& commands) = nullptr;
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

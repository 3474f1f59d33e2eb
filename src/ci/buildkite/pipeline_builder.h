// A pipeline being read, in Buildkite's format or in a dialect that becomes it.
#pragma once

#include "base/error.h"
#include "ci/buildkite/pipeline.h"
#include "ci/buildkite/written.h"
#include "config/config.h"

namespace whittle::ci::buildkite {

struct PipelineBuilder {
  PipelineBuilder(const config::Config& settings, Warnings& out)
      : config(settings), warnings(out) {}

  const config::Config& config;
  Warnings& warnings;
  Pipeline pipeline;
  size_t jobs = 0;
  std::map<std::string, std::string> dangling;
};

// Completes `step` from its attributes, and appends it, or one copy for each of its targets, to
// `items`. `item.key` is its key as written, if it has one.
void add_step(PipelineBuilder& draft, Step step, const Item& item, std::vector<Item>& items);

// Gives a step the agents, environment and runner of `target`. The step's own win.
void place_on_target(Step& step, const config::Target& target);

// True if the user wrote a `skip` that holds whatever the variables are.
bool is_skipped(const yaml::Node& attributes);

// Other keys pass through, so one of `known` in another letter case would be overlooked in silence.
void refuse_other_case(const yaml::Node& step, std::initializer_list<std::string_view> known);

// Buildkite's own format.
void read_documents(PipelineBuilder& draft, const std::vector<yaml::Node>& documents);

// Settles keys, then works out what each step depends on and waits for.
void link(PipelineBuilder& draft);

// Gives each step of a linked pipeline its job. Throws InputError.
void assign_jobs(Pipeline& pipeline);

// Does both, and gives the steps to the selection. Throws InputError.
pipeline::Pipeline finish(PipelineBuilder draft);

// A step as another generator wrote it, to be wrapped under the key and the options of its `own`.
Step as_written_elsewhere(const pipeline::Step& own, const yaml::Node& attributes,
                          const yaml::Node& root, const config::Config& config);

}  // namespace whittle::ci::buildkite

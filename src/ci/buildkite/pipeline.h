// A pipeline in Buildkite's format, with all that writing it out again needs.
#pragma once

#include "base/yaml/node.h"
#include "ci/buildkite/written.h"
#include "pipeline/pipeline.h"

namespace whittle::ci::buildkite {

// Its `paths` move to the neutral step once the pipeline is read.
struct Step : pipeline::Step {
  std::string folder;              // where the command starts
  bool waits_by_position = false;  // known only in a batch
  bool behind_block = false;       // it starts only once somebody has answered a block or an input
  bool wrappable = false;          // a wrapper around its command changes nothing else
  bool records_tests = false;
  bool leaves_tests_out = false;
  yaml::Node runs_on;
  yaml::Node container;
  yaml::Node attributes;  // as Buildkite should see them
};

// True for the attributes in which the steps of a batch may differ.
bool is_own_in_batch(std::string_view attribute);

// An entry of a `steps` list.
struct Item {
  enum class Kind { Step, Barrier, Input, Group };  // a barrier is a wait or a block

  Kind kind = Kind::Step;
  std::string key;
  yaml::Node attributes;  // of a step, see Step::attributes
  std::string wrapper;    // the key that holds the attributes, in Buildkite's wrapped form
  size_t step = 0;
  std::vector<Item> members;

  bool is_block() const {
    return kind == Kind::Barrier &&
           (buildkite::is_block(attributes) || is_one_of(wrapper, "block manual"));
  }
};

struct Pipeline : pipeline::StepList<Step> {
  yaml::Node root = yaml::Node::map();  // less its `steps`
  std::vector<Item> items;
  bool loose_keys = false;  // a dialect made them, and Buildkite may refuse some
};

// Throws InputError if the pipeline was written in another format.
const Pipeline& native(const pipeline::Pipeline& pipeline);

}  // namespace whittle::ci::buildkite

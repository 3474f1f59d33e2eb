#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/bitmap.h"
#include "base/path_set.h"
#include "base/yaml/node.h"
#include "pipeline/mentions.h"

namespace whittle::pipeline {

// What the `whittle:` block of a step says.
struct Options {
  PathSet watch;
  bool always = false;
  bool gate = false;
  bool optional = false;
  bool record = true;
  int level = 1;
  std::string image;
  std::string batch;
  Strings map;  // the build folders that it leaves
  Strings targets;
  Strings features;
};

// Something that can run or be skipped: a command, a trigger, or one target's copy of either.
struct Step {
  std::string key;  // derived from the label or command if the step has none
  std::string label;
  std::string job;    // the key of the job that runs it: its own, or its batch's
  std::string group;  // the key or label of its group
  std::string target;
  std::string backend;
  Options options;
  std::string dropped;    // why its target cannot run it
  bool disabled = false;  // the user wrote `skip`
  PathSet docs;           // a change to these alone triggers neither `always` nor the baseline

  std::optional<std::vector<PathSet>> declared;  // any of these; empty if it declares no paths
  std::string command;
  std::string folder;   // where the command starts
  Mentions named;       // by its commands
  Mentions also_named;  // by its plugins and environment
  size_t jobs = 1;
  uint64_t definition = 0;

  // Indexes into Pipeline::steps.
  Bitmap depends_on;  // directly
  Bitmap upstream;    // all that it depends on or waits for, transitively
  Bitmap producers;   // `upstream`, less the gates
  bool unknown_producer = false;
  bool waits_by_position = false;  // known only in a batch

  // True if `name` is its key, its key before a target's name was added, or its group.
  bool answers_to(const std::string& name) const {
    return key == name || group == name || (!target.empty() && key == name + "-" + target);
  }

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
};

struct Pipeline {
  yaml::Node root;  // less its `steps`
  std::vector<Item> items;
  std::vector<Step> steps;
  std::map<std::string, size_t, std::less<>> index;  // of each step's key

  std::map<std::string, std::string> dangling;  // keys that `depends_on` names in vain, and where
  std::set<std::string, std::less<>> files;     // that it was read from, and the links on the way
  Strings config_files;  // files of it that steer the selection, as vLLM's ci_config.yaml does

  const Step* find(std::string_view key) const {
    const auto found = index.find(key);
    return found == index.end() ? nullptr : &steps[found->second];
  }
};

}  // namespace whittle::pipeline

// A pipeline as the selection sees it, whichever platform it was written for.
#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/index_set.h"
#include "base/path_set.h"
#include "pipeline/mentions.h"

namespace whittle::pipeline {

constexpr int kHighestLevel = 9;

// What the `whittle:` block of a step says.
struct Options {
  PathSet watch;
  bool always = false;
  Strings always_tests;  // ids, each of which also stands for all that is in it
  bool gate = false;
  bool optional = false;
  bool record = true;
  bool same_on_main = false;    // the user declares that the event changes nothing that it does
  std::optional<bool> tests;    // as the config says, if not set
  bool split = false;           // whittle deals its tests to its shards
  bool wanted_on_main = false;  // on the default branch it is not optional
  int level = 1;
  std::string image;
  std::string batch;
  Strings map;  // the build folders that it leaves
  Strings targets;
  Strings features;
};

// The paths that a step's definition speaks of.
struct Paths {
  std::optional<std::vector<PathSet>> declared;  // any of these; empty if it declares no paths
  size_t shared = 0;     // so many at the end of those are the whole pipeline's
  PathSet spared;        // if it declares none: those that it says it does not use
  bool binding = false;  // the CI itself starts the step for no other paths
  PathSet docs;          // a change to these alone triggers neither `always` nor the baseline
  Mentions named;        // by its commands
  Mentions also_named;   // by its plugins and environment
  Mentions set_up_with;  // by plugins that only set up or upload, and so read these unseen
  std::vector<PathSet> set_up_reads;  // what those read without being told to
};

// What a step's jobs do.
struct Work {
  // What a recording of it would miss.
  enum class NotRecorded : uint8_t {
    Nothing,
    Plugin,
    OtherCommands,
    Steps,         // of a job, which the recorder is not started for
    EventValue,    // it may do something else in a pull request than on main
    RunTimeValue,  // only a run can tell what it does, though a test still is what it was
  };

  std::string command;
  size_t jobs = 1;
  size_t shards = 1;              // those of its jobs that are defined alike
  bool resizable_shards = false;  // whittle can start fewer of them
  bool soft_fail = false;
  std::set<std::string> conditions;  // the platform's own, by which it may not start
  NotRecorded unseen = NotRecorded::Nothing;
  std::string unseen_name;
  bool open_legs = false;         // only a run can tell its legs, so each is a variant
  bool main_only = false;         // it starts only in a branch's own builds
  std::set<std::string> systems;  // the operating systems and architectures that it asks for

  std::string_view unrecordable_system() const {
    return systems.contains("windows") ? "Windows" : systems.contains("macos") ? "macOS" : "";
  }
};

struct Step;
using StepSet = IndexSet<Step>;  // by index in Pipeline::steps

// Where a step stands among the others.
struct Order {
  StepSet depends_on;  // directly
  StepSet upstream;    // all that it depends on or waits for, transitively
  StepSet producers;   // `upstream`, less the gates
  bool unknown_producer = false;
};

// Something that can run or be skipped: a command, a trigger, one target's copy of either, or a leg
// of a workflow's job.
struct Step {
  std::string key;  // derived from the label or command if the step has none
  std::string label;
  std::string job;      // the key of the job that runs it: its own, or its batch's
  bool is_leg = false;  // one of several steps of `job`, which the CI starts all or none of
  std::string group;    // the key or label of its group
  std::string target;
  std::string backend;
  std::string dropped;      // why its target cannot run it
  bool disabled = false;    // the user wrote `skip`
  uint64_t definition = 0;  // a digest of all that the user wrote for it; evidence stores it
  Options options;
  Paths paths;
  Work work;
  Order order;

  // True if `name` is its key, its key before a target's name was added, its group, or the job that
  // it is a leg of.
  bool answers_to(const std::string& name) const {
    return key == name || group == name || (is_leg && job == name) ||
           (!target.empty() && key == name + "-" + target);
  }
};

template <class AnyStep>
struct StepList {
  std::vector<AnyStep> steps;
  std::map<std::string, size_t, std::less<>> index;  // of each step's key

  const AnyStep* find(std::string_view key) const {
    const auto found = index.find(key);
    return found == index.end() ? nullptr : &steps[found->second];
  }
};

// What parts a test level from a leg, in the variant of a step with open legs.
constexpr std::string_view kLegMark = " leg ";

struct Pipeline : StepList<Step> {
  std::string_view platform;                    // that read it
  std::map<std::string, std::string> dangling;  // keys that `depends_on` names in vain, and where
  std::set<std::string, std::less<>> files;     // that it was read from, and the links on the way
  Strings config_files;                         // those of them that steer the selection
  Strings own_folders;  // of which the definitions hold all that any step uses
  std::any native;      // what its platform needs to write it out again
};

}  // namespace whittle::pipeline

#pragma once

#include "build/docker/image.h"
#include "config/config.h"
#include "lang/touch.h"
#include "pipeline/pipeline.h"
#include "select/decision.h"

namespace whittle::select {

using pipeline::StepSet;
using RecordingSet = IndexSet<evidence::Recording>;
using MapSet = IndexSet<evidence::BuildMap>;
// The tests of all recordings, as the evidence numbers them.
using EvidenceTestSet = IndexSet<evidence::Evidence>;

// A file that the CI itself uses, outside every recording.
struct CiScriptUse {
  enum class Kind : uint8_t {
    Possible,  // its folder is named, so no recording covers it
    Likely,    // it counts for every step, unless it is ignored
    Certain,
  };

  Kind kind;
  std::string how;  // "is named by .buildkite/hooks/pre-command"
};

// What the builds at the two ends of a change set made differently.
struct BuildDiff {
  MapSet maps;                    // of the evidence, that have a counterpart
  std::set<std::string> sources;  // that either build compiled
  lang::FileImpact difference{};  // of no one path
};

// All that differs between two commits.
struct ChangeSet {
  std::vector<lang::FileImpact> files;
  docker::Images images;
  docker::Images old_images;                   // the same ones, at the other end
  std::map<std::string, CiScriptUse> ci_uses;  // by changed path
  std::set<std::string> config_files;          // the changed ones
  std::set<std::string> pipeline_files;        // likewise
  std::set<std::string> redefined;             // the keys of the steps that are new or differ
  std::shared_ptr<const pipeline::Pipeline> old_pipeline;  // set if it differs and could be read
  std::shared_ptr<const BuildDiff> build_diff;             // set if two builds were compared

  bool empty() const {
    return files.empty() && redefined.empty() &&
           (!build_diff || build_diff->difference.touches.empty());
  }
};

// From a commit that evidence is of, to the base.
struct Drift {
  ChangeSet changes;
  std::string commit{};  // its whole id
  int64_t time = 0;      // its date
};

// What a build asks for, whatever the change.
struct RunRequest {
  std::vector<Reason> run_everything{};  // because it was asked for, or the diff cannot be trusted
  bool optional = false;
  bool on_main = false;               // the build is of the default branch
  bool of_branch = false;             // of any branch or tag, and not of a proposed change
  bool base_may_have_failed = false;  // so only a usable recording shows that a step has passed
  bool is_recorded = false;           // its recordings become evidence
  bool is_shadow = false;             // no test is really left out
  int level = 1;
  std::string variant{};
  std::optional<bool> lenient{};  // in place of the config's `drift`
};

struct Inputs {
  const config::Config& config;
  const pipeline::Pipeline& pipeline;
  RunRequest request;
  const evidence::Evidence* evidence = nullptr;
  ChangeSet change{};
  // The base's, if the change may have altered it.
  std::shared_ptr<const pipeline::Pipeline> before{};
  std::map<std::string, Drift> drifts{};  // by commit; one that the clone lacks has none
  int64_t base_time = 0;
  // From each earlier push of the pull request to the head, with its recordings as evidence. The
  // latest is first.
  std::vector<Inputs> pushes{};

  bool is_lenient() const { return request.lenient.value_or(config.evidence.lenient); }
  bool selects_tests(size_t step) const {
    return pipeline.steps[step].options.tests.value_or(config.tests);
  }
};

}  // namespace whittle::select

#include "select/own_recordings.h"

namespace whittle::select {
namespace {

using evidence::Flaw;
using evidence::Recording;
using Kind = Standing::Kind;
using Unseen = pipeline::Work::Unseen;

std::string_view backend_of(const Recording& recording) {
  const uint32_t kernels =
      recording.launched != 0
          ? recording.launched
          : recording.covers & (evidence::kCudaKernels | evidence::kRocmKernels);
  return kernels == evidence::kCudaKernels   ? "cuda"
         : kernels == evidence::kRocmKernels ? "rocm"
                                             : "";
}

std::string_view code_of(Flaw flaw) {
  constexpr std::array kCodes{"unusable",     "job-failed",     "jobs-missing",
                              "torn",         "dirty-checkout", "unfollowed-program",
                              "records-lost", "not-fresh",      "tests-missing"};
  static_assert(kCodes.size() == static_cast<size_t>(Flaw::TestsMissing) + 1);
  return kCodes.at(static_cast<size_t>(flaw));
}

// An operating system or architecture that the step asks for, and no recorded job had; or "".
std::string unrecorded_system(const pipeline::Step& step, const Recording& recording) {
  for (const std::string& wanted : step.work.systems) {
    if (!any(recording.systems,
             [&](const std::string& system) { return has(split(system, "-"), wanted); }))
      return wanted;
  }
  return "";
}

Standing standing_of(const pipeline::Step& step, const Recording& recording,
                     const std::string& stale, Subject subject) {
  const bool tests_hold =
      subject == Subject::Tests && recording.suite && recording.suite->problem.empty();
  if (!recording.problem.empty() && !tests_hold) {
    return {recording.flaw == Flaw::Stale ? Kind::Stale : Kind::Partial, code_of(recording.flaw),
            "its recording is unusable: " + recording.problem};
  }
  if (step.work.unseen == Unseen::Plugin) {
    return {Kind::Partial, "unseen-plugin",
            "its recording does not see the plugin " + step.work.plugin +
                ", which is not listed under setup_only"};
  }
  if (step.work.unseen == Unseen::OtherCommands)
    return {Kind::Partial, "unseen-commands", "its commands call the recorder beside other work"};
  if (const std::string system = unrecorded_system(step, recording); !system.empty()) {
    return {
        Kind::Elsewhere, "other-system",
        "it runs on " + system + ", and its recording is of " + join(recording.systems, " and ")};
  }
  if (!stale.empty())
    return {Kind::Stale, code_of(Flaw::Stale), "its recording is not fresh: " + stale};
  return {Kind::Whole, "whole", ""};
}

}  // namespace

std::vector<OwnRecording> own_recordings(const Inputs& inputs, const Strings& stale,
                                         Subject subject) {
  const auto& steps = inputs.pipeline.steps;
  std::vector<OwnRecording> all(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) all[i].backend = steps[i].backend;
  for (size_t i = 0; i < stale.size(); ++i) {
    const Recording& recording = inputs.evidence->recordings[i];
    const auto found = inputs.pipeline.index.find(recording.step);
    if (found == inputs.pipeline.index.end() || (recording.covers & evidence::kTraceOnly) != 0)
      continue;
    const pipeline::Step& step = steps[found->second];
    OwnRecording& own = all[found->second];
    const std::string_view backend = backend_of(recording);
    const bool same_target = (recording.target.empty() || recording.target == step.target) &&
                             (backend.empty() || step.backend.empty() || backend == step.backend);
    if (!same_target || recording.variant != inputs.wishes.variant) {
      if (own.recording == nullptr)
        own.standing = {Kind::Elsewhere, "other-variant",
                        "its recording is of another target or variant"};
    } else if (own.recording != nullptr) {
      own.standing = {Kind::Elsewhere, "two-backends",
                      "it has recordings from two back ends, and no target to choose between them"};
      own.backend = step.backend;
    } else {
      own = {standing_of(step, recording, stale[i], subject),
             step.backend.empty() ? std::string(backend) : step.backend, &recording, i};
    }
  }
  return all;
}

}  // namespace whittle::select

#include "select/own_recordings.h"

namespace whittle::select {
namespace {

using evidence::Flaw;
using evidence::Recording;
using Kind = RecordingStatus::Kind;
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
  constexpr std::array kCodes{"unusable",      "job-failed",      "jobs-missing",
                              "torn",          "dirty-checkout",  "unfollowed-program",
                              "records-lost",  "not-fresh",       "tests-missing",
                              "tests-skipped", "event-expression"};
  static_assert(kCodes.size() == static_cast<size_t>(Flaw::AsksForEvent) + 1);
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

std::optional<RecordingStatus> unseen_in(const pipeline::Work& work, const Recording& recording,
                                         Subject subject) {
  const auto partial = [](std::string_view code, std::string cause) {
    return RecordingStatus{Kind::Partial, code, std::move(cause)};
  };
  const std::string& name = work.unseen_name;
  switch (work.unseen) {
    case Unseen::Plugin:
      return partial("unseen-plugin", "its recording does not see the plugin or action " + name +
                                          ", which is not listed under setup_only");
    case Unseen::OtherCommands:
      return partial("unseen-commands", "its commands call the recorder beside other work");
    case Unseen::Steps:
      return partial("unseen-steps", "whittle's action cannot record " + name);
    case Unseen::EventValue:
      return partial("event-expression", "what it does depends on " + name +
                                             ", which may differ between main and a pull request");
    case Unseen::RunTimeValue:
      if (subject == Subject::Tests) break;
      return partial("run-time-expression", "only a run can tell the value of " + name);
    case Unseen::Nothing:
      break;
  }
  if (work.open_legs && !contains(recording.variant, pipeline::kLegMark))
    return partial("run-time-expression", "only a run can tell its legs");
  return std::nullopt;
}

// A leg in the variant is that of a step with open legs, and says nothing of the others.
std::string variant_for(const pipeline::Step& step, const std::string& requested) {
  return step.work.open_legs ? requested : requested.substr(0, requested.find(pipeline::kLegMark));
}

RecordingStatus status_of_recording(const pipeline::Step& step, const Recording& recording,
                                    const std::string& stale, Subject subject) {
  const bool tests_hold =
      subject == Subject::Tests && recording.suite && recording.suite->problem.empty();
  if (!recording.problem.empty() && !tests_hold) {
    return {recording.flaw == Flaw::Stale ? Kind::Stale : Kind::Partial, code_of(recording.flaw),
            "its recording is unusable: " + recording.problem};
  }
  if (auto partial = unseen_in(step.work, recording, subject)) return std::move(*partial);
  if (const std::string system = unrecorded_system(step, recording); !system.empty()) {
    return {
        Kind::Elsewhere, "other-system",
        "it runs on " + system + ", and its recording is of " + join(recording.systems, " and ")};
  }
  if (!stale.empty())
    return {Kind::Stale, code_of(Flaw::Stale), "its recording is not fresh: " + stale};
  return {Kind::Usable, "whole", ""};
}

}  // namespace

std::vector<OwnRecording> own_recordings(const Inputs& inputs, const Strings& stale,
                                         Subject subject) {
  const auto& steps = inputs.pipeline.steps;
  std::vector<OwnRecording> all(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    all[i].backend = steps[i].backend;
    if (const std::string_view system = steps[i].work.unrecordable_system(); !system.empty())
      all[i].status.cause = "it runs on " + std::string(system) + ", and only Linux is recorded";
  }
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
    if (!same_target || recording.variant != variant_for(step, inputs.request.variant)) {
      if (own.recording != nullptr) continue;
      own.status = {Kind::Elsewhere, "other-variant",
                    "its recording is of another target or variant"};
      if (step.work.open_legs)
        own.status = {Kind::Elsewhere, "run-time-expression", "only a run can tell its legs"};
    } else if (own.recording != nullptr) {
      own.status = {Kind::Elsewhere, "two-backends",
                    "it has recordings from two back ends, and no target to choose between them"};
      own.backend = step.backend;
    } else {
      own = {status_of_recording(step, recording, stale[i], subject),
             step.backend.empty() ? std::string(backend) : step.backend, &recording, i};
    }
  }
  return all;
}

}  // namespace whittle::select

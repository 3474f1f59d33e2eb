// A recording shows what one job did, on main. It can allow skipping a step only if that was the
// job which the step would now run, and if the recorder saw all of it. This file picks that
// recording for each step, and says whether it is usable.
//
// `unit` was recorded at test levels 1 and 2, and a pull request asks for level 2. The first
// recording is of another variant, so the second is the step's own. If its job was killed half-way,
// its status is `job-failed`: what it saw can still run the step, but what it lacks proves nothing.
#include "select/own_recordings.h"

namespace whittle::select {
namespace {

using evidence::Recording;
using NotRecorded = pipeline::Work::NotRecorded;

std::string_view backend_of(const Recording& recording) {
  const uint32_t kernels =
      recording.launched != 0
          ? recording.launched
          : recording.covers & (evidence::kCudaKernels | evidence::kRocmKernels);
  return kernels == evidence::kCudaKernels   ? "cuda"
         : kernels == evidence::kRocmKernels ? "rocm"
                                             : "";
}

Status status_of_flaw(evidence::UnusableReason flaw) {
  using enum Status;
  // By the flaws' stored numbers.
  constexpr std::array kOfFlaw{Unusable,      JobFailed,         JobsMissing,    Torn,
                               DirtyCheckout, UnfollowedProgram, RecordsLost,    NotFresh,
                               TestsMissing,  TestsSkipped,      EventExpression};
  static_assert(kOfFlaw.size() == static_cast<size_t>(evidence::UnusableReason::AsksForEvent) + 1);
  return kOfFlaw.at(static_cast<size_t>(flaw));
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

// A leg in the variant is that of a step with open legs, and says nothing of the others.
std::string variant_for(const pipeline::Step& step, const std::string& requested) {
  return step.work.open_legs ? requested : requested.substr(0, requested.find(pipeline::kLegMark));
}

RecordingStatus status_of_recording(const pipeline::Step& step, const Recording& recording,
                                    const std::string& stale, Subject subject) {
  const pipeline::Work& work = step.work;
  const bool tests_hold =
      subject == Subject::Tests && recording.suite && recording.suite->problem.empty();
  if (applies(Rule::RecordingFlawed, !recording.problem.empty() && !tests_hold))
    return {status_of_flaw(recording.flaw), sentence(Rule::RecordingFlawed, recording.problem)};
  const std::initializer_list<std::tuple<Rule, Status, bool>> not_recorded{
      {Rule::UnseenPlugin, Status::UnseenPlugin, work.unseen == NotRecorded::Plugin},
      {Rule::UnseenCommands, Status::UnseenCommands, work.unseen == NotRecorded::OtherCommands},
      {Rule::UnseenSteps, Status::UnseenSteps, work.unseen == NotRecorded::Steps},
      {Rule::DependsOnEvent, Status::EventExpression, work.unseen == NotRecorded::EventValue},
      {Rule::DependsOnRunTimeValue, Status::RunTimeExpression,
       work.unseen == NotRecorded::RunTimeValue && subject == Subject::Steps},
      {Rule::LegsUnknown, Status::RunTimeExpression,
       work.open_legs && !contains(recording.variant, pipeline::kLegMark)}};
  for (const auto& [rule, status, condition] : not_recorded) {
    if (applies(rule, condition)) return {status, sentence(rule, work.unseen_name)};
  }
  const std::string system = unrecorded_system(step, recording);
  if (applies(Rule::OtherSystem, !system.empty()))
    return {Status::OtherSystem, "it runs on " + system + ", and its recording is of " +
                                     join(recording.systems, " and ")};
  if (applies(Rule::NotFresh, !stale.empty()))
    return {Status::NotFresh, sentence(Rule::NotFresh, stale)};
  return {Status::Usable, ""};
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
    if (found == inputs.pipeline.index.end() ||
        applies(Rule::TraceOnly, (recording.covers & evidence::kTraceOnly) != 0))
      continue;
    const pipeline::Step& step = steps[found->second];
    OwnRecording& own = all[found->second];
    const std::string_view backend = backend_of(recording);
    if (first_of({{Rule::OtherTarget, !recording.target.empty() && recording.target != step.target},
                  {Rule::RecordedOnOtherBackend,
                   !backend.empty() && !step.backend.empty() && backend != step.backend},
                  {Rule::OtherVariant,
                   recording.variant != variant_for(step, inputs.request.variant)}})) {
      if (own.recording != nullptr) continue;
      own.status = {Status::OtherVariant, sentence(Rule::OtherVariant)};
      if (step.work.open_legs) own.status = {Status::OtherLeg, sentence(Rule::LegsUnknown)};
    } else if (applies(Rule::TwoRecordings, own.recording != nullptr)) {
      own.status = {Status::TwoBackends, sentence(Rule::TwoRecordings)};
      own.backend = step.backend;
    } else {
      own = {status_of_recording(step, recording, stale[i], subject),
             step.backend.empty() ? std::string(backend) : step.backend, &recording, i};
    }
  }
  return all;
}

}  // namespace whittle::select

#include "select/step_recordings.h"

#include "select/freshness.h"

namespace whittle::select {

using evidence::Fact;

Bitmap builders_of(const config::Image& image, const pipeline::Pipeline& pipeline) {
  Bitmap builders;
  for (const std::string& name : image.built_by) {
    for (size_t i = 0; i < pipeline.steps.size(); ++i) {
      if (pipeline.steps[i].answers_to(name) && image.serves(pipeline.steps[i].target))
        builders.set(i);
    }
  }
  return builders;
}

StepRecordings::StepRecordings(const Inputs& inputs, const Strings& stale, Subject subject)
    : in_(inputs),
      subject_(subject),
      own_(own_recordings(inputs, stale, subject)),
      step_of_(stale.size()),
      consumers_(own_.size()) {
  const auto& steps = in_.pipeline.steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    recorded_steps_ += own_[i].recording != nullptr ? 1 : 0;
    for (const size_t producer : steps[i].order.producers.members()) consumers_[producer].set(i);
  }
  if (in_.evidence == nullptr) return;
  for (size_t i = 0; i < step_of_.size(); ++i) {
    const evidence::Recording& recording = in_.evidence->recordings[i];
    const auto found = in_.pipeline.index.find(recording.step);
    if (found == in_.pipeline.index.end()) continue;
    // A leg that has started is not held to what the others did.
    if (contains(in_.request.variant, pipeline::kLegMark) && steps[found->second].work.open_legs &&
        recording.variant != in_.request.variant)
      continue;
    step_of_[i] = found->second;
    in_pipeline_.set(i);
    if ((recording.covers & evidence::kTraceOnly) == 0 && !steps[found->second].options.gate) {
      testing_.set(i);
      if (!recording.read_most_files) selective_recordings_.set(i);
    }
  }
  for (const auto& product : in_.evidence->facts.names(Fact::BuiltElsewhere, ""))
    with_foreign_product_ |= in_.evidence->facts.who(product);
  if (in_.config.images) {
    for (const config::Image& image : *in_.config.images)
      image_builders_ |= builders_of(image, in_.pipeline);
  }
  for (const evidence::KernelMap& map : in_.evidence->maps) {
    if (map.problem.empty() && expiry(in_, map.commit, 0).empty())
      trusted_maps_.set(loaders_.size());
    Bitmap& loaders = loaders_.emplace_back();
    for (const auto& binary : map.binaries)
      loaders |= in_.evidence->facts.who(Fact::Loaded, binary.name);
  }
}

bool StepRecordings::may_serve(size_t map, size_t step) const {
  const evidence::KernelMap& kernel_map = in_.evidence->maps[map];
  const std::string& target = in_.pipeline.steps[step].target;
  if (!kernel_map.target.empty() && !target.empty()) return kernel_map.target == target;
  const std::string& backend = own_[step].backend;
  return backend.empty() || kernel_map.backend == "none" || kernel_map.backend == backend;
}

bool StepRecordings::serves(size_t map, size_t step) const {
  const std::string& target = in_.evidence->maps[map].target;
  return may_serve(map, step) && (target.empty() || target == in_.pipeline.steps[step].target);
}

Bitmap StepRecordings::who(const lang::Touch& touch) const {
  return touch.recordings ? *touch.recordings
                          : in_.evidence->facts.who(touch.fact, touch.subject, touch.name);
}

std::vector<size_t> StepRecordings::steps_with(const lang::Touch& touch, const Bitmap& who) const {
  std::vector<size_t> steps;
  for (const size_t index : (who & in_pipeline_).members()) {
    const size_t step = step_of_[index];
    if (own_[step].covers(touch.unless_covered)) continue;
    if (!touch.map || may_serve(*touch.map, step)) steps.push_back(step);
  }
  return steps;
}

Bitmap StepRecordings::steps_of(const Bitmap& recordings) const {
  Bitmap steps;
  for (const size_t index : (recordings & in_pipeline_).members()) steps.set(step_of_[index]);
  return steps;
}

bool StepRecordings::uses_build(size_t map, size_t step) const {
  const OwnRecording& own = own_[step];
  return own.recording != nullptr &&
         (loaders_[map].test(own.index) ||
          (own.recording->launched & evidence::kernels_of(in_.evidence->maps[map].backend)) != 0);
}

bool StepRecordings::saw(size_t step, Fact fact, std::string_view subject,
                         std::string_view name) const {
  return own_[step].recording != nullptr &&
         in_.evidence->facts.who(fact, subject, name).test(own_[step].index);
}

bool StepRecordings::received(size_t step, size_t producer, std::string_view kind) const {
  return saw(step, Fact::Received, in_.pipeline.steps[producer].key, kind);
}

bool StepRecordings::used_foreign_product(size_t step) const {
  return own_[step].recording != nullptr && with_foreign_product_.test(own_[step].index);
}

bool StepRecordings::used_by_some_test_step(Fact fact, std::string_view subject) const {
  return in_.evidence->facts.who(fact, subject)
      .intersects(fact == Fact::Imported ? testing_ : selective_recordings_);
}

bool StepRecordings::read_at_work(std::string_view path) const {
  const evidence::StoredFacts& facts = in_.evidence->facts;
  const Bitmap who = facts.who(Fact::Read, path);
  return any((who & selective_recordings_).members(), [&](size_t recording) {
    const auto [first, end] = facts.bits_of_tests(recording);
    return first == end || who.any_in(first, end);
  });
}

bool StepRecordings::ever_launched(const lang::BuildImpact::Kernel& kernel) const {
  return any(kernel.symbols, [&](const std::string& symbol) {
    return in_.evidence->facts.who(Fact::Launched, symbol).intersects(in_pipeline_);
  });
}

}  // namespace whittle::select

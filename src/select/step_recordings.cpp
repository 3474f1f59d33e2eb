#include "select/step_recordings.h"

#include "select/freshness.h"
#include "select/images.h"
#include "select/tests.h"

namespace whittle::select {

using evidence::Fact;

StepRecordings::StepRecordings(const Inputs& inputs, const Strings& stale, Subject subject)
    : in_(inputs),
      subject_(subject),
      own_(own_recordings(inputs, stale, subject)),
      step_of_(stale.size()),
      consumers_(own_.size()) {
  const auto& steps = in_.pipeline.steps;
  for (size_t i = 0; i < steps.size(); ++i) {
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
    if ((recording.covers & evidence::kTraceOnly) != 0 ||
        applies(Rule::ReadByLintStep, steps[found->second].options.gate))
      continue;
    testing_.set(i);
    if (!applies(Rule::ReadWithWholeTree, recording.read_most_files)) selective_recordings_.set(i);
  }
  for (const auto& product : in_.evidence->facts.names(Fact::BuiltElsewhere, ""))
    with_foreign_product_ |= users_in(in_.evidence->facts.who(product)).recordings;
  if (in_.config.images) {
    for (const config::ImageSpec& image : *in_.config.images)
      image_builders_ |= builders_of(image, in_.pipeline);
  }
  for (const evidence::BuildMap& map : in_.evidence->maps) {
    if (!applies(Rule::MapFlawed, !map.problem.empty()) &&
        !applies(Rule::MapExpired, !expiry(in_, map.commit, 0).empty()))
      trusted_maps_.set(loaders_.size());
    RecordingSet& loaders = loaders_.emplace_back();
    for (const auto& binary : map.binaries)
      loaders |= users_in(in_.evidence->facts.who(Fact::Loaded, binary.name)).recordings;
  }
}

bool StepRecordings::may_serve(size_t map, size_t step) const {
  const evidence::BuildMap& build_map = in_.evidence->maps[map];
  const std::string& target = in_.pipeline.steps[step].target;
  if (!build_map.target.empty() && !target.empty()) return build_map.target == target;
  const std::string& backend = own_[step].backend;
  return backend.empty() || build_map.backend == "none" || build_map.backend == backend;
}

bool StepRecordings::serves(size_t map, size_t step) const {
  const std::string& target = in_.evidence->maps[map].target;
  const bool fits = target.empty() || target == in_.pipeline.steps[step].target;
  return !applies(Rule::MapOfOtherTarget, !fits || !may_serve(map, step));
}

StepRecordings::Users StepRecordings::users_in(const Bitmap& answer) const {
  Users users{RecordingSet(answer & in_pipeline_.bits()), {}};
  if (subject_ == Subject::Tests)
    users.tests = EvidenceTestSet(answer - in_.evidence->facts.recordings_in(answer));
  return users;
}

EvidenceTestSet StepRecordings::tests_of(const std::vector<size_t>& steps) const {
  EvidenceTestSet tests;
  for (const size_t step : steps) {
    if (!own_[step].has_tests()) continue;
    const auto [first, end] = in_.evidence->facts.bits_of_tests(own_[step].index);
    tests.set_range(first, end);
  }
  return tests;
}

TestSet StepRecordings::in_suite(size_t recording, const EvidenceTestSet& tests) const {
  return tests_with(in_.evidence->facts, recording, tests.bits());
}

std::vector<size_t> StepRecordings::steps_with(const lang::Touch& touch,
                                               const RecordingSet& recordings) const {
  std::vector<size_t> steps;
  for (const size_t index : recordings.members()) {
    const size_t step = step_of_[index];
    // An old recording still shows which of a file's functions its step used.
    const OwnRecording& own = own_[step];
    if (own.covers(touch.unless_covered) ||
        (own.status.id == Status::NotFresh && own.recording != nullptr &&
         (own.recording->covers & touch.unless_covered) != 0))
      continue;
    if (!touch.map || may_serve(*touch.map, step)) steps.push_back(step);
  }
  return steps;
}

StepSet StepRecordings::steps_in(const Bitmap& answer) const {
  StepSet steps;
  for (const size_t index : users_in(answer).recordings.members()) steps.set(step_of_[index]);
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

std::string_view StepRecordings::foreign_product(size_t step) const {
  for (const auto& product : in_.evidence->facts.names(Fact::BuiltElsewhere, "")) {
    if (in_.evidence->facts.who(product).test(own_[step].index)) return product.name;
  }
  return "";
}

bool StepRecordings::runs_only_python(size_t step) const {
  const pipeline::Order& order = in_.pipeline.steps[step].order;
  return saw(step, Fact::Trait, evidence::kRanPytest) && !used_foreign_product(step) &&
         !order.producers.any() && !order.unknown_producer && evidence()->maps.empty();
}

bool StepRecordings::received(size_t step, size_t producer, std::string_view kind) const {
  return saw(step, Fact::Received, in_.pipeline.steps[producer].key, kind);
}

bool StepRecordings::used_by_some_test_step(Fact fact, std::string_view subject) const {
  const RecordingSet& telling = fact == Fact::Imported ? testing_ : selective_recordings_;
  return in_.evidence->facts.who(fact, subject).intersects(telling.bits());
}

bool StepRecordings::read_at_work(std::string_view path) const {
  const evidence::StoredFacts& facts = in_.evidence->facts;
  const Bitmap who = facts.who(Fact::Read, path);
  return any((who & selective_recordings_.bits()).members(), [&](size_t recording) {
    const auto [first, end] = facts.bits_of_tests(recording);
    return first == end || who.any_in(first, end);
  });
}

bool StepRecordings::ever_launched(const lang::BuildImpact::Kernel& kernel) const {
  return any(kernel.symbols, [&](const std::string& symbol) {
    return in_.evidence->facts.who(Fact::Launched, symbol).intersects(in_pipeline_.bits());
  });
}

}  // namespace whittle::select

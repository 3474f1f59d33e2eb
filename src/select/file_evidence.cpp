// Finds the steps and tests that one changed file hits. A step is hit if one of its recordings has
// something that the change touches, or if a producer's has, since that may change its input. The
// hard part is that a build reads every source: passing that on would run every test after it.
//
// `build` compiled `scale.cu`; `gemm` and `softmax` use its library. An edit of the kernel `scale`
// hits `build`, which read the file, and `softmax`, which launched the kernel. The read is not
// passed on to `gemm`: `build` only compiled the file, and `gemm` shows which of that code it ran.
#include "select/file_evidence.h"

#include "base/path.h"

namespace whittle::select {

using evidence::Fact;

FileEvidence::FileEvidence(const Context& at, const lang::FileImpact& changed,
                           const DeclaredUse& use)
    : file(changed),
      declared_use(use),
      at_(at),
      recorded_(at.recorded),
      read_by_ci_(at.changes.ci_uses.contains(file.change.path)) {
  if (at.in.evidence == nullptr) return;
  classify();
  compared_ = at.diff_scope != nullptr && at.diff_scope->covers(file);
  // The definitions hold what the CI does with it, so only a job's own read is left to ask about.
  if (!at_.in.pipeline.own_folders.empty() && at.changes.pipeline_files.contains(file.change.path))
    data_ = data_ || (file.builds.empty() && !file.change.hides_files());
  for (const lang::Touch& touch : file.touches) find_hits(touch);
  for (size_t step = 0; step < at_.in.pipeline.steps.size(); ++step) {
    if (recorded_.consumers(step).any() && producer_output_unknown(step))
      unknown_outputs_.set(step);
  }
}

void FileEvidence::classify() {
  const Change& change = file.change;
  const auto seen = [&](Fact fact, std::string_view subject) {
    return recorded_.used_by_some_test_step(fact, subject);
  };
  const bool new_module = file.file_kind == lang::FileKind::Module && change.added();
  const bool imported =
      seen(Fact::Imported, change.path) ||
      (new_module && seen(Fact::Imported, std::string(parent_of(change.path)) + "/"));
  const bool read =
      seen(Fact::Read, change.path) || seen(Fact::Settings, change.path) ||
      recorded_.evidence()->facts.who(Fact::Settings, change.path, evidence::kOfRunner).any();
  const auto listed = [&](auto& t) { return t.fact == Fact::Listed && seen(t.fact, t.subject); };
  const bool used =
      read || seen(Fact::LookedFor, change.path) || (change.added() && any(file.touches, listed));
  // A submodule may hold compiled sources, and a mapped file is one whatever its name.
  const bool compiled =
      applies(Rule::SourceIsNotData, file.file_kind == lang::FileKind::Compiled ||
                                         change.hides_files() || !file.builds.empty());
  known_ = imported || read || (used && !compiled);
  module_ = imported && !compiled;
  inert_ = at_.in.config.ignores(change.path) || at_.in.config.inert.match(change.path) != nullptr;
  data_kind_ = at_.in.config.data.match(change.path) != nullptr;
  data_ = !compiled && (used || at_.in.config.pack_ignore.match(change.path) != nullptr);
}

void FileEvidence::find_hits(const lang::Touch& touch) {
  const evidence::StoredFacts& facts = recorded_.evidence()->facts;
  const Bitmap who =
      touch.recordings ? *touch.recordings : facts.who(touch.fact, touch.subject, touch.name);
  auto users = recorded_.users_in(who);
  // To see that a file is there is no use of what is in it.
  if (touch.fact == Fact::Read && file.change.before == file.change.after) {
    for (const size_t recording : facts.who(Fact::CameAcross, touch.subject).members()) {
      const auto [first, end] = facts.bits_of_tests(recording);
      if (first < end && !who.any_in(first, end))
        users.recordings = users.recordings - RecordingSet::range(recording, recording + 1);
    }
  }
  std::vector<size_t> hit_steps = recorded_.steps_with(touch, users.recordings);
  if (touch.fact == Fact::Imported && !applies(Rule::ImportMayAct, !file.can_only_raise))
    std::erase_if(hit_steps, [&](size_t step) { return at_.spare_importers.test(step); });
  const auto note = [&](size_t step, size_t seen_by) {
    if (!applies(seen_by == step ? Rule::StepHit : Rule::ProducerHit)) return;
    if (!touched_.test(step)) hits_.push_back({step, &touch, seen_by});
    touched_.set(step);
    if (seen_by != step) producer_hit_.set(step);
  };
  std::vector<size_t> direct = hit_steps;
  if (touch.fact == Fact::ModulePackaged)
    std::erase_if(direct, [&](size_t step) { return imports_package(step); });
  for (const size_t step : direct) note(step, step);
  if (recorded_.subject() == Subject::Tests) find_test_hits(touch, users, direct);
  const bool read = touch.fact == Fact::Read || touch.fact == Fact::ModulePackaged ||
                    touch.fact == Fact::ProductCopied;
  for (const size_t producer : hit_steps) {
    if (at_.diff_scope != nullptr && at_.diff_scope->builders.test(producer) && is_built_in()) {
      for (const size_t step : (recorded_.consumers(producer) - producer_hit_).members()) {
        if (escapes_build_diff(producer, step)) note(step, producer);
      }
      continue;
    }
    if (passed_on_.test(producer) || !recorded_.consumers(producer).any()) continue;
    if (!read) passed_on_.set(producer);
    for (const size_t step : (recorded_.consumers(producer) - producer_hit_).members()) {
      if (!read || !is_only_built(touch.fact, producer, step)) note(step, producer);
    }
  }
}

void FileEvidence::find_test_hits(const lang::Touch& touch, const StepRecordings::Users& users,
                                  const std::vector<size_t>& steps) {
  for (const size_t step : steps) {
    const OwnRecording& own = recorded_.own(step);
    if (applies(Rule::HitInOtherRecording, own.has_tests() && !users.recordings.test(own.index)))
      producer_hit_.set(step);
  }
  const EvidenceTestSet tests = users.tests & recorded_.tests_of(steps);
  if (applies(Rule::TestHit, tests.any())) test_hits_.push_back({&touch, tests});
}

// True if all that the file does to a builder shows in the compared builds.
bool FileEvidence::is_built_in() const {
  return !applies(
      Rule::RunAllFileOutsideBuildDiff,
      at_.in.config.run_all.names(file.change) != nullptr && !at_.diff_scope->replaces_rule(file));
}

// A comparison sees the build folders and the checkout. A mapped binary that was installed
// elsewhere still has the code of its original, but anything else may decide whether and how it is
// installed.
bool FileEvidence::escapes_build_diff(size_t builder, size_t consumer) const {
  const Change& change = file.change;
  const bool only_code = change.path.empty() || (file.file_kind == lang::FileKind::Compiled &&
                                                 change.before == change.after);
  const std::string_view kind = only_code ? evidence::kDerivedOutside : evidence::kShipped;
  return applies(Rule::OutputOutsideBuildDiff, recorded_.received(consumer, builder, kind));
}

// True if the producer read the source to compile or package it, so that the consumer's own
// recording says more.
bool FileEvidence::is_only_built(Fact fact, size_t producer, size_t consumer) const {
  const std::string& path = file.change.path;
  if (applies(Rule::ProducerDerivedOutput,
              recorded_.received(consumer, producer, evidence::kDerived)))
    return false;
  if (mapped_for(consumer) || fact == Fact::ProductCopied) {
    const auto used = [&](auto& build) { return recorded_.uses_build(build.map, consumer); };
    return !applies(Rule::ProducerBuildUnused, !any(file.builds, used)) &&
           !applies(Rule::ProducerDidMoreThanCompile,
                    fact != Fact::ProductCopied && !recorded_.saw(producer, Fact::Compiled, path));
  }
  return (module_ || recorded_.saw(producer, Fact::ModulePackaged, path)) &&
         !applies(Rule::ProducerPackageUnused, !imports_package(consumer));
}

// True if the step imports from the file's folder, or from one above it.
bool FileEvidence::imports_package(size_t step) const {
  std::string_view folder = parent_of(file.change.path);
  do {
    if (recorded_.saw(step, Fact::Imported, std::string(folder) + "/")) return true;
    folder = parent_of(folder);
  } while (!folder.empty());
  return false;
}

bool FileEvidence::mapped() const {
  return any(file.builds, [&](auto& build) { return recorded_.trusted(build.map); });
}

bool FileEvidence::mapped_for(size_t step) const {
  return any(file.builds, [&](auto& build) {
    return recorded_.trusted(build.map) && recorded_.serves(build.map, step);
  });
}

}  // namespace whittle::select

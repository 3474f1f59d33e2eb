#include "select/file_evidence.h"

#include "base/path.h"

namespace whittle::select {

using evidence::Fact;

FileEvidence::FileEvidence(const Inputs& inputs, const ChangeSet& changes,
                           const StepRecordings& recorded, const lang::FileImpact& file,
                           const DeclaredUse& declared_use, bool lenient,
                           const BuildDiffScope* diff_scope)
    : in_(inputs),
      recorded_(recorded),
      file_(file),
      diff_scope_(diff_scope),
      read_by_ci_(changes.ci_uses.contains(file.change.path)) {
  if (recorded.evidence() == nullptr) return;
  classify();
  compared_ = diff_scope != nullptr && diff_scope->covers(file);
  // The definitions hold what the CI does with it, so only a job's own read is left to ask about.
  if (!in_.pipeline.own_folders.empty() && changes.pipeline_files.contains(file.change.path))
    data_ = data_ || (file.builds.empty() && !file.change.hides_files());
  for (const lang::Touch& touch : file.touches) find_hits(touch, lenient);
  for (size_t step = 0; step < in_.pipeline.steps.size(); ++step) {
    if (recorded.consumers(step).any() && producer_output_unknown(step, declared_use))
      unknown_outputs_.set(step);
  }
}

void FileEvidence::classify() {
  const Change& change = file_.change;
  const bool imported =
      recorded_.used_by_some_test_step(Fact::Imported, change.path) ||
      (file_.nature == lang::Nature::Module && change.added() &&
       recorded_.used_by_some_test_step(Fact::Imported, std::string(parent_of(change.path)) + "/"));
  const bool read = recorded_.used_by_some_test_step(Fact::Read, change.path) ||
                    recorded_.used_by_some_test_step(Fact::Settings, change.path);
  bool used = read || recorded_.used_by_some_test_step(Fact::Sought, change.path);
  for (const lang::Touch& touch : file_.touches)
    used = used || (change.added() && touch.fact == Fact::Listed &&
                    recorded_.used_by_some_test_step(touch.fact, touch.subject));
  // A submodule may hold compiled sources, and a mapped file is one whatever its name.
  const bool compiled =
      file_.nature == lang::Nature::Compiled || change.hides_files() || !file_.builds.empty();
  known_ = imported || read || (used && !compiled);
  module_ = imported && !compiled;
  inert_ = in_.config.ignores(change.path) || in_.config.inert.match(change.path) != nullptr;
  data_kind_ = in_.config.data.match(change.path) != nullptr;
  data_ = !compiled && (used || in_.config.pack_ignore.match(change.path) != nullptr);
}

void FileEvidence::find_hits(const lang::Touch& touch, bool lenient) {
  const Bitmap who = recorded_.who(touch);
  const std::vector<size_t> hit_steps = recorded_.steps_with(touch, who);
  if (lenient && hit_steps.size() > 1 && hit_steps.size() * 2 > recorded_.recorded_steps()) return;
  const auto note = [&](size_t step, size_t seen_by) {
    if (!touched_.test(step)) hits_.push_back({step, &touch, seen_by});
    touched_.set(step);
    if (seen_by != step) producer_hit_.set(step);
  };
  std::vector<size_t> users = hit_steps;
  std::erase_if(users,
                [&](size_t step) { return touch.fact == Fact::Handled && imports_package(step); });
  for (const size_t step : users) note(step, step);
  if (recorded_.subject() == Subject::Tests) find_test_hits(touch, who, users);
  const bool read =
      touch.fact == Fact::Read || touch.fact == Fact::Handled || touch.fact == Fact::Moved;
  for (const size_t producer : hit_steps) {
    if (diff_scope_ != nullptr && diff_scope_->builders.test(producer) && is_built_in(file_)) {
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

void FileEvidence::find_test_hits(const lang::Touch& touch, const Bitmap& who,
                                  const std::vector<size_t>& steps) {
  const evidence::StoredFacts& facts = recorded_.evidence()->facts;
  Bitmap theirs;
  for (const size_t step : steps) {
    const OwnRecording& own = recorded_.own(step);
    if (!own.has_tests()) continue;
    const auto [first, end] = facts.bits_of_tests(own.index);
    theirs.set_range(first, end);
    // A trace, or a recording of another variant, does not say which of these tests it was.
    if (!who.test(own.index)) producer_hit_.set(step);
  }
  if (who.intersects(theirs)) test_hits_.push_back({&touch, who & theirs});
}

// What a rule runs everything for, such as a list of packages, may change more than the build
// folder.
bool FileEvidence::is_built_in(const lang::FileImpact& file) const {
  return in_.config.run_all.names(file.change) == nullptr || diff_scope_->replaces_rule(file);
}

// A comparison sees the build folders and the checkout. A mapped binary that was installed
// elsewhere still has the code of its original, but anything else may decide whether and how it is
// installed.
bool FileEvidence::escapes_build_diff(size_t builder, size_t consumer) const {
  const Change& change = file_.change;
  const bool only_code = change.path.empty() ||
                         (file_.nature == lang::Nature::Compiled && change.before == change.after);
  return recorded_.received(consumer, builder,
                            only_code ? evidence::kDerivedOutside : evidence::kShipped);
}

// True if nothing is built from such a file, or if it is data that is used as it is: some work read
// it, or it lies in a package that the step imports from.
bool FileEvidence::is_no_source(size_t step) const {
  const std::string& path = file_.change.path;
  return file_.by_key || inert_ ||
         (data_kind_ &&
          (recorded_.read_at_work(path) || (contains(path, "/") && imports_package(step))));
}

// With single tests on, a job that never opened the file, nor looked for it, is taken at its word.
bool FileEvidence::unread_file_is_safe(size_t step) const {
  return in_.selects_tests(step) && recorded_.own(step).has_tests() &&
         file_.nature != lang::Nature::Compiled && !file_.change.hides_files() &&
         (file_.by_key || inert_ || data_kind_);
}

// True if the producer read the source to compile or package it, so that the consumer's own
// recording says more.
bool FileEvidence::is_only_built(Fact fact, size_t producer, size_t consumer) const {
  const std::string& path = file_.change.path;
  if (recorded_.received(consumer, producer, evidence::kDerived)) return false;
  if (mapped_for(consumer) || fact == Fact::Moved) {
    // A step that runs nothing of the build got something else from it, such as its log.
    return any(file_.builds,
               [&](auto& build) { return recorded_.uses_build(build.map, consumer); }) &&
           (fact == Fact::Moved || recorded_.saw(producer, Fact::Compiled, path));
  }
  return (module_ || recorded_.saw(producer, Fact::Handled, path)) && imports_package(consumer);
}

// A step that imports nothing of the module's package got something else from it.
bool FileEvidence::imports_package(size_t step) const {
  std::string_view folder = parent_of(file_.change.path);
  do {
    if (recorded_.saw(step, Fact::Imported, std::string(folder) + "/")) return true;
    folder = parent_of(folder);
  } while (!folder.empty());
  return false;
}

bool FileEvidence::producer_output_unknown(size_t step, const DeclaredUse& declared_use) const {
  if (recorded_.image_builders().test(step)) return false;
  if (compared_ && diff_scope_->builders.test(step) && is_built_in(file_)) return false;
  if (compared_) return !recorded_.own(step).covers(evidence::kFiles);
  if (file_.builds.empty() || file_.nature == lang::Nature::Module)
    return !recorded_.own(step).covers(evidence::kFiles);
  if (own_gap(step, false) == CoverageGap::None) return false;
  // Where images are not listed, one that compiles the file is built by a step that does not say
  // so.
  const auto& feeds = declared_use.feeds();
  return in_.config.images || feeds.empty() ||
         declared_use.match_of(step).kind != PathMatch::Kind::None;
}

bool FileEvidence::mapped() const {
  return any(file_.builds, [&](auto& build) { return recorded_.trusted(build.map); });
}

bool FileEvidence::mapped_for(size_t step) const {
  return any(file_.builds, [&](auto& build) {
    return recorded_.trusted(build.map) && recorded_.serves(build.map, step);
  });
}

CoverageGap FileEvidence::gap(size_t step, bool declared) const {
  if (const CoverageGap own = own_gap(step, declared); own != CoverageGap::None) return own;
  const pipeline::Order& order = in_.pipeline.steps[step].order;
  if (compared_ && any((order.producers & diff_scope_->builders).members(), [&](size_t builder) {
        return !recorded_.own(builder).covers(evidence::kFiles) &&
               escapes_build_diff(builder, step);
      }))
    return CoverageGap::Producer;
  return order.unknown_producer || order.producers.intersects(unknown_outputs_)
             ? CoverageGap::Producer
             : CoverageGap::None;
}

CoverageGap FileEvidence::own_gap(size_t step, bool declared) const {
  if (recorded_.evidence() == nullptr) return CoverageGap::NoEvidence;
  if (!recorded_.own(step).status.usable()) return CoverageGap::Unusable;
  if (read_by_ci_) return CoverageGap::ReadByCi;
  if (compared_ && !module_)
    return declared && !diff_scope_->uses_builds(step) ? CoverageGap::BuildUnused
                                                       : CoverageGap::None;
  if (!file_.builds.empty() && !compared_) {
    if (!mapped_for(step)) return CoverageGap::Unmapped;
    for (size_t map = 0; map < recorded_.evidence()->maps.size(); ++map) {
      if (recorded_.serves(map, step) && !recorded_.trusted(map)) return CoverageGap::MapIncomplete;
    }
    for (const lang::BuildImpact& build : file_.builds) {
      const CoverageGap gap = recorded_.serves(build.map, step)
                                  ? gap_in_build(step, build, declared)
                                  : CoverageGap::None;
      if (gap != CoverageGap::None) return gap;
    }
    if (file_.nature != lang::Nature::Module) return CoverageGap::None;
  } else if (!module_ && !data_) {
    const bool builds_show_it =
        diff_scope_ != nullptr && in_.selects_tests(step) && !file_.change.hides_files();
    if (declared || !(unread_file_is_safe(step) || builds_show_it)) return CoverageGap::UnknownFile;
  } else if (!module_ && declared) {
    return CoverageGap::DeclaredData;
  }
  if (!module_ && recorded_.used_foreign_product(step) && !is_no_source(step))
    return CoverageGap::BuiltElsewhere;
  return recorded_.own(step).covers(evidence::kFiles) ? CoverageGap::None
                                                      : CoverageGap::OnlyKernels;
}

CoverageGap FileEvidence::gap_in_build(size_t step, const lang::BuildImpact& build,
                                       bool declared) const {
  const OwnRecording& own = recorded_.own(step);
  const evidence::KernelMap& map = recorded_.evidence()->maps[build.map];
  const uint32_t kernels = evidence::kernels_of(map.backend);
  if (map.commit != own.recording->commit) return CoverageGap::MapOfOtherCommit;
  if (kernels != 0 && (own.recording->launched & ~kernels) != 0) return CoverageGap::OtherBackend;
  if (build.device && !own.covers(kernels)) return CoverageGap::KernelsUncovered;
  if (build.host && !own.covers(evidence::kFiles)) return CoverageGap::HostUncovered;
  if (build.host_untraceable) return CoverageGap::HostUntraceable;
  return declared && !recorded_.uses_build(build.map, step) ? CoverageGap::BuildUnused
                                                            : CoverageGap::None;
}

std::string FileEvidence::describe(CoverageGap gap, size_t step) const {
  switch (gap) {
    case CoverageGap::None:
      return "";
    case CoverageGap::NoEvidence:
      return "there is no evidence";
    case CoverageGap::Unusable:
      return recorded_.own(step).status.cause;
    case CoverageGap::ReadByCi:
      return "the CI itself may read the file, which no recording sees";
    case CoverageGap::Unmapped:
      return "no complete map of its target has the file";
    case CoverageGap::MapIncomplete:
      return "a map of its target is incomplete";
    case CoverageGap::MapOfOtherCommit:
      return "the kernel map is not of its recording's commit";
    case CoverageGap::OtherBackend:
      return "it launched kernels on another back end";
    case CoverageGap::KernelsUncovered:
      return "its recording does not cover these kernels";
    case CoverageGap::HostUncovered:
      return "host code changed, which kernel launches say nothing of";
    case CoverageGap::HostUntraceable:
      return "the map does not say which binaries hold this host code";
    case CoverageGap::BuildUnused:
      return "its recording never used this build";
    case CoverageGap::UnknownFile:
      return "the evidence does not know the file";
    case CoverageGap::BuiltElsewhere:
      return "it uses something that no recorded step built, and that may come of the file";
    case CoverageGap::DeclaredData:
      return "a declared data file always counts";
    case CoverageGap::OnlyKernels:
      return "its recording covers only kernels";
    case CoverageGap::Producer:
      return "a step whose output it may use has no usable recording";
  }
  return "";
}

}  // namespace whittle::select

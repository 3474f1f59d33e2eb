#include "select/testimony.h"

#include "base/path.h"

namespace whittle::select {

using evidence::Fact;

Testimony::Testimony(const Inputs& inputs, const Span& span, const Witness& witness,
                     const lang::FileImpact& file, const Declarations& declarations, bool lenient,
                     const Comparison* comparison)
    : in_(inputs),
      witness_(witness),
      file_(file),
      comparison_(comparison),
      read_by_ci_(span.ci_uses.contains(file.change.path)) {
  if (witness.evidence() == nullptr) return;
  classify();
  compared_ = comparison != nullptr && comparison->covers(file);
  // The definitions hold what the CI does with it, so only a job's own read is left to ask about.
  if (!in_.pipeline.own_folders.empty() && span.pipeline_files.contains(file.change.path))
    data_ = data_ || (file.builds.empty() && !file.change.hides_files());
  for (const lang::Touch& touch : file.touches) sight(touch, lenient);
  for (size_t step = 0; step < in_.pipeline.steps.size(); ++step) {
    if (witness.consumers(step).any() && is_silent_producer(step, declarations))
      silent_producers_.set(step);
  }
}

void Testimony::classify() {
  const Change& change = file_.change;
  const bool imported =
      witness_.vouched(Fact::Imported, change.path) ||
      (file_.nature == lang::Nature::Module && change.added() &&
       witness_.vouched(Fact::Imported, std::string(parent_of(change.path)) + "/"));
  const bool read =
      witness_.vouched(Fact::Read, change.path) || witness_.vouched(Fact::Settings, change.path);
  bool used = read || witness_.vouched(Fact::Sought, change.path);
  for (const lang::Touch& touch : file_.touches)
    used = used || (change.added() && touch.fact == Fact::Listed &&
                    witness_.vouched(touch.fact, touch.subject));
  // A submodule may hold compiled sources, and a mapped file is one whatever its name.
  const bool compiled =
      file_.nature == lang::Nature::Compiled || change.hides_files() || !file_.builds.empty();
  known_ = imported || read || (used && !compiled);
  module_ = imported && !compiled;
  inert_ = in_.config.ignores(change.path) || in_.config.inert.match(change.path) != nullptr;
  data_kind_ = in_.config.data.match(change.path) != nullptr;
  data_ = !compiled && (used || in_.config.pack_ignore.match(change.path) != nullptr);
}

void Testimony::sight(const lang::Touch& touch, bool lenient) {
  const Bitmap who = witness_.who(touch);
  const std::vector<size_t> observers = witness_.observers(touch, who);
  if (lenient && observers.size() > 1 && observers.size() * 2 > witness_.recorded_steps()) return;
  const auto note = [&](size_t step, size_t seen_by) {
    if (!touched_.test(step)) sightings_.push_back({step, &touch, seen_by});
    touched_.set(step);
    if (seen_by != step) fed_.set(step);
  };
  std::vector<size_t> users = observers;
  std::erase_if(users,
                [&](size_t step) { return touch.fact == Fact::Handled && imports_package(step); });
  for (const size_t step : users) note(step, step);
  if (witness_.subject() == Subject::Tests) sight_tests(touch, who, users);
  const bool read =
      touch.fact == Fact::Read || touch.fact == Fact::Handled || touch.fact == Fact::Moved;
  for (const size_t producer : observers) {
    if (comparison_ != nullptr && comparison_->builders.test(producer) && is_built_in(file_)) {
      for (const size_t step : (witness_.consumers(producer) - fed_).members()) {
        if (escapes_comparison(producer, step)) note(step, producer);
      }
      continue;
    }
    if (passed_on_.test(producer) || !witness_.consumers(producer).any()) continue;
    if (!read) passed_on_.set(producer);
    for (const size_t step : (witness_.consumers(producer) - fed_).members()) {
      if (!read || !is_only_built(touch.fact, producer, step)) note(step, producer);
    }
  }
}

void Testimony::sight_tests(const lang::Touch& touch, const Bitmap& who,
                            const std::vector<size_t>& steps) {
  const evidence::StoredFacts& facts = witness_.evidence()->facts;
  Bitmap theirs;
  for (const size_t step : steps) {
    const OwnRecording& own = witness_.own(step);
    if (!own.has_tests()) continue;
    const auto [first, end] = facts.bits_of_tests(own.index);
    theirs.set_range(first, end);
    // A trace, or a recording of another variant, does not say which of these tests it was.
    if (!who.test(own.index)) fed_.set(step);
  }
  if (who.intersects(theirs)) test_sightings_.push_back({&touch, who & theirs});
}

// What a rule runs everything for, such as a list of packages, may change more than the build
// folder.
bool Testimony::is_built_in(const lang::FileImpact& file) const {
  return in_.config.run_all.names(file.change) == nullptr || comparison_->replaces_rule(file);
}

// A comparison sees the build folders and the checkout. A mapped binary that was installed
// elsewhere still has the code of its original, but anything else may decide whether and how it is
// installed.
bool Testimony::escapes_comparison(size_t builder, size_t consumer) const {
  const Change& change = file_.change;
  const bool only_code = change.path.empty() ||
                         (file_.nature == lang::Nature::Compiled && change.before == change.after);
  return witness_.received(consumer, builder,
                           only_code ? evidence::kDerivedOutside : evidence::kShipped);
}

// True if nothing is built from such a file, or if it is data that is used as it is: some work read
// it, or it lies in a package that the step imports from.
bool Testimony::is_no_source(size_t step) const {
  const std::string& path = file_.change.path;
  return file_.by_key || inert_ ||
         (data_kind_ &&
          (witness_.read_at_work(path) || (contains(path, "/") && imports_package(step))));
}

// With single tests on, a job that never opened the file, nor looked for it, is taken at its word.
bool Testimony::is_beyond_reach(size_t step) const {
  return in_.selects_tests(step) && witness_.own(step).has_tests() &&
         file_.nature != lang::Nature::Compiled && !file_.change.hides_files() &&
         (file_.by_key || inert_ || data_kind_);
}

// True if the producer read the source to compile or package it, so that the consumer's own
// recording says more.
bool Testimony::is_only_built(Fact fact, size_t producer, size_t consumer) const {
  const std::string& path = file_.change.path;
  if (witness_.received(consumer, producer, evidence::kDerived)) return false;
  if (mapped_for(consumer) || fact == Fact::Moved) {
    // A step that runs nothing of the build got something else from it, such as its log.
    return any(file_.builds,
               [&](auto& build) { return witness_.uses_build(build.map, consumer); }) &&
           (fact == Fact::Moved || witness_.saw(producer, Fact::Compiled, path));
  }
  return (module_ || witness_.saw(producer, Fact::Handled, path)) && imports_package(consumer);
}

// A step that imports nothing of the module's package got something else from it.
bool Testimony::imports_package(size_t step) const {
  std::string_view folder = parent_of(file_.change.path);
  do {
    if (witness_.saw(step, Fact::Imported, std::string(folder) + "/")) return true;
    folder = parent_of(folder);
  } while (!folder.empty());
  return false;
}

bool Testimony::is_silent_producer(size_t step, const Declarations& declarations) const {
  if (witness_.image_builders().test(step)) return false;
  if (compared_ && comparison_->builders.test(step) && is_built_in(file_)) return false;
  if (compared_) return !witness_.own(step).covers(evidence::kFiles);
  if (file_.builds.empty() || file_.nature == lang::Nature::Module)
    return !witness_.own(step).covers(evidence::kFiles);
  if (own_doubt(step, false) == Doubt::None) return false;
  // Where images are not listed, one that compiles the file is built by a step that does not say
  // so.
  const auto& feeds = declarations.feeds();
  return in_.config.images || feeds.empty() || declarations.tie(step).kind != Tie::Kind::None;
}

bool Testimony::mapped() const {
  return any(file_.builds, [&](auto& build) { return witness_.trusted(build.map); });
}

bool Testimony::mapped_for(size_t step) const {
  return any(file_.builds, [&](auto& build) {
    return witness_.trusted(build.map) && witness_.serves(build.map, step);
  });
}

Doubt Testimony::doubt(size_t step, bool declared) const {
  if (const Doubt own = own_doubt(step, declared); own != Doubt::None) return own;
  const pipeline::Order& order = in_.pipeline.steps[step].order;
  if (compared_ && any((order.producers & comparison_->builders).members(), [&](size_t builder) {
        return !witness_.own(builder).covers(evidence::kFiles) && escapes_comparison(builder, step);
      }))
    return Doubt::Producer;
  return order.unknown_producer || order.producers.intersects(silent_producers_) ? Doubt::Producer
                                                                                 : Doubt::None;
}

Doubt Testimony::own_doubt(size_t step, bool declared) const {
  if (witness_.evidence() == nullptr) return Doubt::NoEvidence;
  if (!witness_.own(step).standing.whole()) return Doubt::Standing;
  if (read_by_ci_) return Doubt::ReadByCi;
  if (compared_ && !module_)
    return declared && !comparison_->uses_builds(step) ? Doubt::BuildUnused : Doubt::None;
  if (!file_.builds.empty() && !compared_) {
    if (!mapped_for(step)) return Doubt::Unmapped;
    for (size_t map = 0; map < witness_.evidence()->maps.size(); ++map) {
      if (witness_.serves(map, step) && !witness_.trusted(map)) return Doubt::MapIncomplete;
    }
    for (const lang::BuildImpact& build : file_.builds) {
      const Doubt doubt =
          witness_.serves(build.map, step) ? doubt_of_build(step, build, declared) : Doubt::None;
      if (doubt != Doubt::None) return doubt;
    }
    if (file_.nature != lang::Nature::Module) return Doubt::None;
  } else if (!module_ && !data_) {
    const bool builds_show_it =
        comparison_ != nullptr && in_.selects_tests(step) && !file_.change.hides_files();
    if (declared || !(is_beyond_reach(step) || builds_show_it)) return Doubt::UnknownFile;
  } else if (!module_ && declared) {
    return Doubt::DeclaredData;
  }
  if (!module_ && witness_.used_foreign_product(step) && !is_no_source(step))
    return Doubt::BuiltElsewhere;
  return witness_.own(step).covers(evidence::kFiles) ? Doubt::None : Doubt::OnlyKernels;
}

Doubt Testimony::doubt_of_build(size_t step, const lang::BuildImpact& build, bool declared) const {
  const OwnRecording& own = witness_.own(step);
  const evidence::KernelMap& map = witness_.evidence()->maps[build.map];
  const uint32_t kernels = evidence::kernels_of(map.backend);
  if (map.commit != own.recording->commit) return Doubt::MapOfOtherCommit;
  if (kernels != 0 && (own.recording->launched & ~kernels) != 0) return Doubt::OtherBackend;
  if (build.device && !own.covers(kernels)) return Doubt::KernelsUncovered;
  if (build.host && !own.covers(evidence::kFiles)) return Doubt::HostUncovered;
  if (build.host_untraceable) return Doubt::HostUntraceable;
  return declared && !witness_.uses_build(build.map, step) ? Doubt::BuildUnused : Doubt::None;
}

std::string Testimony::describe(Doubt doubt, size_t step) const {
  switch (doubt) {
    case Doubt::None:
      return "";
    case Doubt::NoEvidence:
      return "there is no evidence";
    case Doubt::Standing:
      return witness_.own(step).standing.cause;
    case Doubt::ReadByCi:
      return "the CI itself may read the file, which no recording sees";
    case Doubt::Unmapped:
      return "no complete map of its target has the file";
    case Doubt::MapIncomplete:
      return "a map of its target is incomplete";
    case Doubt::MapOfOtherCommit:
      return "the kernel map is not of its recording's commit";
    case Doubt::OtherBackend:
      return "it launched kernels on another back end";
    case Doubt::KernelsUncovered:
      return "its recording does not cover these kernels";
    case Doubt::HostUncovered:
      return "host code changed, which kernel launches say nothing of";
    case Doubt::HostUntraceable:
      return "the map does not say which binaries hold this host code";
    case Doubt::BuildUnused:
      return "its recording never used this build";
    case Doubt::UnknownFile:
      return "the evidence does not know the file";
    case Doubt::BuiltElsewhere:
      return "it uses something that no recorded step built, and that may come of the file";
    case Doubt::DeclaredData:
      return "a declared data file always counts";
    case Doubt::OnlyKernels:
      return "its recording covers only kernels";
    case Doubt::Producer:
      return "a step whose output it may use has no usable recording";
  }
  return "";
}

}  // namespace whittle::select

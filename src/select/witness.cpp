#include "select/witness.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "select/freshness.h"

namespace whittle::select {
namespace {

using evidence::Fact;

constexpr uint32_t kAnyKernels = evidence::kCudaKernels | evidence::kRocmKernels;

std::string_view backend_of(uint32_t kernels) {
  return kernels == evidence::kCudaKernels   ? "cuda"
         : kernels == evidence::kRocmKernels ? "rocm"
                                             : "";
}

}  // namespace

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

Witness::Witness(const Inputs& inputs, const Strings& stale)
    : in_(inputs), standings_(inputs.pipeline.steps.size()) {
  if (in_.evidence == nullptr) return;
  const auto& steps = in_.pipeline.steps;
  for (size_t i = 0; i < steps.size(); ++i) standings_[i].backend = steps[i].backend;
  step_of_.resize(in_.evidence->recordings.size());
  for (size_t i = 0; i < step_of_.size(); ++i) weigh(i, stale[i]);

  Bitmap image_builds;
  if (in_.config.images) {
    for (const config::Image& image : *in_.config.images)
      image_builds |= builders_of(image, in_.pipeline);
  }
  Bitmap unusable;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Standing& standing = standings_[i];
    recorded_steps_ += standing.recordings.any() ? 1 : 0;
    if (!image_builds.test(i) &&
        (!standing.problem.empty() || (standing.covers & evidence::kFiles) == 0))
      unusable.set(i);
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    standings_[i].producers_usable =
        !steps[i].order.unknown_producer && !steps[i].order.producers.intersects(unusable);
  }

  for (const evidence::KernelMap& map : in_.evidence->maps) {
    if (map.problem.empty() && expiry(in_, map.commit, 0).empty())
      trusted_maps_.set(loaders_.size());
    Bitmap& loaders = loaders_.emplace_back();
    for (const auto& binary : map.binaries)
      loaders |= in_.evidence->facts.who(Fact::Loaded, binary.name);
  }
}

void Witness::weigh(size_t index, const std::string& stale) {
  const evidence::Recording& recording = in_.evidence->recordings[index];
  const auto found = in_.pipeline.index.find(recording.step);
  if (found == in_.pipeline.index.end()) return;
  const pipeline::Step& step = in_.pipeline.steps[found->second];
  step_of_[index] = found->second;
  in_pipeline_.set(index);
  if ((recording.covers & evidence::kTraceOnly) != 0) return;
  if (!step.options.gate && !recording.read_most_files) discerning_.set(index);

  Standing& standing = standings_[found->second];
  const std::string_view backend =
      backend_of(recording.launched != 0 ? recording.launched : recording.covers & kAnyKernels);
  const bool same_target = (recording.target.empty() || recording.target == step.target) &&
                           (backend.empty() || step.backend.empty() || backend == step.backend);
  if (!same_target || recording.variant != in_.wishes.variant) {
    if (!standing.recordings.any())
      standing.problem = "its recording is of another target or variant";
    return;
  }
  const std::string problem = !recording.problem.empty()
                                  ? "its recording is unusable: " + recording.problem
                              : !stale.empty() ? "its recording is not fresh: " + stale
                                               : "";
  if (standing.recordings.any()) {
    standing.problem = "it has recordings from two back ends, and no target to choose between them";
    standing.backend = step.backend;
  } else {
    standing = {problem,
                step.backend.empty() ? std::string(backend) : step.backend,
                {},
                recording.covers,
                recording.launched,
                recording.commit,
                recording.milliseconds};
  }
  standing.recordings.set(index);
}

bool Witness::may_serve(size_t map, size_t step) const {
  const evidence::KernelMap& kernel_map = in_.evidence->maps[map];
  const std::string& target = in_.pipeline.steps[step].target;
  if (!kernel_map.target.empty() && !target.empty()) return kernel_map.target == target;
  const std::string& backend = standings_[step].backend;
  return backend.empty() || kernel_map.backend == "none" || kernel_map.backend == backend;
}

bool Witness::serves(size_t map, size_t step) const {
  const std::string& target = in_.evidence->maps[map].target;
  return may_serve(map, step) && (target.empty() || target == in_.pipeline.steps[step].target);
}

std::vector<size_t> Witness::observers(const lang::Touch& touch) const {
  std::vector<size_t> steps;
  const Bitmap who = touch.recordings
                         ? *touch.recordings
                         : in_.evidence->facts.who(touch.fact, touch.subject, touch.name);
  for (const size_t index : (who & in_pipeline_).members()) {
    const size_t step = step_of_[index];
    const Standing& standing = standings_[step];
    if (standing.problem.empty() && (standing.covers & touch.unless_covered) != 0) continue;
    if (!touch.map || may_serve(*touch.map, step)) steps.push_back(step);
  }
  return steps;
}

bool Witness::vouched(Fact fact, std::string_view subject) const {
  return in_.evidence->facts.who(fact, subject).intersects(discerning_);
}

Witness::Knowledge Witness::knowledge(const lang::FileImpact& file) const {
  if (in_.evidence == nullptr) return {};
  const Change& change = file.change;
  Knowledge result;
  result.module = vouched(Fact::Imported, change.path) ||
                  (file.nature == lang::Nature::Module && change.added() &&
                   vouched(Fact::Imported, std::string(parent_of(change.path)) + "/"));
  bool used = vouched(Fact::Read, change.path) || vouched(Fact::Sought, change.path);
  for (const lang::Touch& touch : file.touches) {
    used = used ||
           (change.added() && touch.fact == Fact::Listed && vouched(touch.fact, touch.subject));
  }
  // A submodule may hold compiled sources, and a mapped file is one whatever its name.
  const bool compiled =
      file.nature == lang::Nature::Compiled || change.hides_files() || !file.builds.empty();
  result.known = result.module || (used && !compiled) || vouched(Fact::Read, change.path);
  result.module = result.module && !compiled;
  result.data = !compiled && (used || in_.config.pack_ignore.match(change.path) != nullptr);
  return result;
}

bool Witness::mapped(const lang::FileImpact& file) const {
  return std::any_of(file.builds.begin(), file.builds.end(),
                     [&](auto& build) { return trusted_maps_.test(build.map); });
}

bool Witness::mapped_for(const lang::FileImpact& file, size_t step) const {
  return std::any_of(file.builds.begin(), file.builds.end(), [&](auto& build) {
    return trusted_maps_.test(build.map) && serves(build.map, step);
  });
}

bool Witness::ever_launched(const lang::BuildImpact::Kernel& kernel) const {
  return std::any_of(kernel.symbols.begin(), kernel.symbols.end(), [&](const std::string& symbol) {
    return in_.evidence->facts.who(Fact::Launched, symbol).intersects(in_pipeline_);
  });
}

std::string_view Witness::silence_on_build(size_t step, const lang::BuildImpact& build,
                                           bool declared) const {
  const Standing& standing = standings_[step];
  const evidence::KernelMap& map = in_.evidence->maps[build.map];
  const uint32_t kernels = evidence::kernels_of(map.backend);
  if (map.commit != standing.commit) return "the kernel map is not of its recording's commit";
  if (kernels != 0 && (standing.launched & ~kernels) != 0)
    return "it launched kernels on another back end";
  if (build.device && (standing.covers & kernels) == 0)
    return "its recording does not cover these kernels";
  if (build.host && (standing.covers & evidence::kFiles) == 0)
    return "host code changed, which kernel launches say nothing of";
  if (build.host_untraceable) return "the map does not say which binaries hold this host code";
  const bool seen =
      (standing.launched & kernels) != 0 || loaders_[build.map].intersects(standing.recordings);
  return declared && !seen ? "its recording never used this build" : "";
}

std::string_view Witness::silence(size_t step, const lang::FileImpact& file, Knowledge knowledge,
                                  bool declared) const {
  if (in_.evidence == nullptr) return "there is no evidence";
  const Standing& standing = standings_[step];
  if (!standing.problem.empty()) return standing.problem;
  if (!file.builds.empty()) {
    if (!mapped_for(file, step)) return "no complete map of its target has the file";
    for (size_t map = 0; map < loaders_.size(); ++map) {
      if (serves(map, step) && !trusted_maps_.test(map)) return "a map of its target is incomplete";
    }
    for (const lang::BuildImpact& build : file.builds) {
      const std::string_view why =
          serves(build.map, step) ? silence_on_build(step, build, declared) : "";
      if (!why.empty()) return why;
    }
    if (file.nature != lang::Nature::Module) return "";
  } else if (!knowledge.module && !knowledge.data) {
    return "the evidence does not know the file";
  } else if (!knowledge.module && declared) {
    return "a declared data file always counts";
  }
  if ((standing.covers & evidence::kFiles) == 0) return "its recording covers only kernels";
  return standing.producers_usable ? "" : "a step whose output it may use has no usable recording";
}

}  // namespace whittle::select

#pragma once

#include "select/inputs.h"
#include "select/rules.h"

namespace whittle::select {

// The steps that build `image`.
StepSet builders_of(const config::ImageSpec& image, const pipeline::Pipeline& pipeline);

// How the change feeds the image. None if it only lies in a copied folder, and is ignored or
// payload.
std::optional<docker::Input> input_of(const config::Config& config,
                                      const docker::DockerImage& image, const Change& change);

// Which images the changed files feed, and which steps build and use each.
class Images {
 public:
  struct Feed {
    const config::ImageSpec& image;
    docker::Input input;
    const StepSet& builders;
    const StepSet& users;  // with the builders
    bool settled;          // it is surely an input, and was one before the change
  };

  Images(const Inputs& inputs, const ChangeSet& changes);

  // `before` is the change as it could be known without it.
  std::vector<Feed> fed_by(const Change& change, const Change& before) const;

  StepSet all_users() const;

 private:
  const Inputs& in_;
  const ChangeSet& changes_;
  std::vector<StepSet> builders_;
  std::vector<StepSet> users_;
};

}  // namespace whittle::select

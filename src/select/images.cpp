#include "select/images.h"

#include "select/step_recordings.h"

namespace whittle::select {
namespace {

Bitmap users_of(const config::Image& image, const Bitmap& builders,
                const std::vector<pipeline::Step>& steps) {
  Bitmap direct = builders;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!image.name.empty() && steps[i].options.image == image.name) direct.set(i);
  }
  const bool named = direct.any();
  Bitmap all;
  for (size_t i = 0; i < steps.size(); ++i) {
    const pipeline::Order& order = steps[i].order;
    if (image.serves(steps[i].target) &&
        (!named || direct.test(i) || order.upstream.intersects(builders) ||
         order.producers.intersects(direct)))
      all.set(i);
  }
  return all;
}

}  // namespace

Images::Images(const Inputs& inputs, const ChangeSet& changes) : in_(inputs), changes_(changes) {
  const auto& steps = inputs.pipeline.steps;
  for (const auto& image : changes.images) {
    builders_.push_back(builders_of(image->spec(), inputs.pipeline));
    users_.push_back(users_of(image->spec(), builders_.back(), steps));
  }
}

std::vector<Images::Feed> Images::fed_by(const Change& change, const Change& before) const {
  std::vector<Feed> feeds;
  for (size_t i = 0; i < changes_.images.size(); ++i) {
    const config::Image& image = changes_.images[i]->spec();
    const auto counts = [&](const std::optional<docker::Input>& input) {
      return input && (input->named || !(in_.config.ignores(change.path) ||
                                         image.payload.match(change.path) != nullptr));
    };
    const auto input = changes_.images[i]->input(change);
    if (!input || !counts(input)) continue;
    // A change cannot vouch for an old file by making it an input.
    const auto earlier =
        input->certain && !change.added() ? changes_.old_images[i]->input(before) : input;
    feeds.push_back(
        {image, *input, builders_[i], users_[i], earlier && earlier->certain && counts(earlier)});
  }
  return feeds;
}

}  // namespace whittle::select

#include "select/images.h"

namespace whittle::select {
namespace {

StepSet users_of(const config::ImageSpec& image, const StepSet& builders,
                 const std::vector<pipeline::Step>& steps) {
  StepSet direct = builders;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!image.name.empty() && steps[i].options.image == image.name) direct.set(i);
  }
  const bool named = direct.any();
  StepSet all;
  for (size_t i = 0; i < steps.size(); ++i) {
    const pipeline::Order& order = steps[i].order;
    if (image.serves(steps[i].target) &&
        (direct.test(i) || applies(Rule::ImageUsersUnknown, !named) ||
         applies(Rule::AfterImageBuilder, order.upstream.intersects(builders)) ||
         applies(Rule::AfterImageUser, order.producers.intersects(direct))))
      all.set(i);
  }
  return all;
}

}  // namespace

StepSet builders_of(const config::ImageSpec& image, const pipeline::Pipeline& pipeline) {
  StepSet builders;
  for (const std::string& name : image.built_by) {
    for (size_t i = 0; i < pipeline.steps.size(); ++i) {
      if (pipeline.steps[i].answers_to(name) && image.serves(pipeline.steps[i].target))
        builders.set(i);
    }
  }
  return builders;
}

std::optional<docker::Input> input_of(const config::Config& config,
                                      const docker::DockerImage& image, const Change& change) {
  auto input = image.input(change);
  if (input && !input->named &&
      (config.ignores(change.path) || image.spec().payload.match(change.path) != nullptr))
    input.reset();
  return input;
}

Images::Images(const Inputs& inputs, const ChangeSet& changes) : in_(inputs), changes_(changes) {
  for (const auto& image : changes.images) {
    builders_.push_back(builders_of(image->spec(), inputs.pipeline));
    users_.push_back(users_of(image->spec(), builders_.back(), inputs.pipeline.steps));
  }
}

StepSet Images::all_users() const {
  StepSet all;
  for (const StepSet& users : users_) all |= users;
  return all;
}

std::vector<Images::Feed> Images::fed_by(const Change& change, const Change& before) const {
  std::vector<Feed> feeds;
  for (size_t i = 0; i < changes_.images.size(); ++i) {
    const auto input = input_of(in_.config, *changes_.images[i], change);
    if (!input) continue;
    const auto earlier = applies(Rule::NewImageInput, input->certain && !change.added())
                             ? input_of(in_.config, *changes_.old_images[i], before)
                             : input;
    const bool settled = earlier && !applies(Rule::GuessedImageInput, !earlier->certain);
    feeds.push_back({changes_.images[i]->spec(), *input, builders_[i], users_[i], settled});
  }
  return feeds;
}

}  // namespace whittle::select

// Rule 3.
#include <fmt/core.h>

#include <algorithm>

#include "base/budget.h"
#include "select/rules.h"

namespace whittle::select {

using lang::FileImpact;

Bitmap Rules::users_of(const config::Image& image, Bitmap users) const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!image.name.empty() && steps_[i].options.image == image.name) users.set(i);
  }
  const bool named = users.any();
  Bitmap all = users;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!named || steps_[i].order.upstream.intersects(builders_.back()) ||
        steps_[i].order.producers.intersects(users))
      all.set(i);
  }
  return all;
}

bool Rules::docker_input(const FileImpact& file) {
  const Change& change = file.change;
  const bool code_changed = std::any_of(file.builds.begin(), file.builds.end(),
                                        [](auto& build) { return build.code_changed; });
  const auto counts = [&](const docker::Input& input, const config::Image& spec) {
    return input.named ||
           !(in_.config.ignores(change.path) || spec.payload.match(change.path) != nullptr);
  };
  bool known = false;
  std::set<std::string> reported;
  for (size_t i = 0; i < span_.images.size(); ++i) {
    const config::Image& spec = span_.images[i]->spec();
    const auto input = span_.images[i]->input(change);
    if (!input || !counts(*input, spec)) continue;
    // A change cannot vouch for an old file by making it an input.
    const auto before = input->certain && !change.added()
                            ? span_.old_images[i]->input(as_known_before(change))
                            : input;
    known = known || (input->certain && before && before->certain && counts(*before, spec));
    const std::string cause =
        fmt::format("{} is an input of the image ({})", change.path, input->where);
    if (spec.name.empty() && !reported.insert(cause).second) continue;
    Budget::spend(5000 + 30 * steps_.size());
    Bitmap users;
    for (const size_t step : users_[i].members()) {
      if (!spec.serves(steps_[step].target)) continue;
      const bool mapped =
          witness_.mapped_for(file, step) || (builders_[i].test(step) && witness_.mapped(file));
      if (input->named || !(mapped || target_ignores(steps_[step], change))) {
        users.set(step);
      } else if (mapped && code_changed && builders_[i].test(step)) {
        out_.select(step, Code::ImageInput, change.path,
                    [&] { return fmt::format("it compiles {} ({})", change.path, input->where); });
      }
    }
    sweep(users, Code::ImageInput, change.path, cause);
  }
  return known;
}

}  // namespace whittle::select

#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Which images the changed files feed, and which steps build and use each.
class Images {
 public:
  struct Feed {
    const config::Image& image;
    docker::Input input;
    const Bitmap& builders;
    const Bitmap& users;  // with the builders
    bool settled;         // it is surely an input, and was one before the change
  };

  Images(const Inputs& inputs, const ChangeSet& changes);

  // `before` is the change as it could be known without it.
  std::vector<Feed> fed_by(const Change& change, const Change& before) const;

 private:
  const Inputs& in_;
  const ChangeSet& changes_;
  std::vector<Bitmap> builders_;
  std::vector<Bitmap> users_;
};

}  // namespace whittle::select

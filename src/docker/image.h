#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "config/config.h"
#include "docker/ignore_file.h"
#include "docker/stages.h"

namespace whittle::docker {

// How a changed path feeds an image.
struct Input {
  bool named = true;  // false if it only lies under a copied folder
  bool certain =
      true;           // false if whittle had to guess, which says nothing of the path's other uses
  std::string where;  // "docker/Dockerfile:12, COPY"
};

// The inputs of one image. What cannot be read or understood makes every path an input.
class Image {
 public:
  Image(config::Image spec, const Tree& tree, Warnings& warnings);

  const config::Image& spec() const { return spec_; }
  std::optional<Input> input(const Change& change) const;

 private:
  struct Rule {
    Source source;
    std::optional<Glob> glob;  // none for a literal path
  };
  void read(const Tree& tree, Warnings& warnings);
  void add_rule(Source source);
  std::optional<Input> from_context(const Change& change, std::string_view path) const;

  config::Image spec_;
  Strings own_files_;  // the Dockerfile and the ignore files that would apply
  bool unreadable_ = false;
  IgnoreFile ignore_;
  std::vector<Rule> rules_;
};

// The configured images. With none configured, one for each Dockerfile in the tree or the diff and
// each folder that may be its context.
std::vector<Image> load_images(const config::Config& config, const Tree& tree,
                               const std::vector<Change>& changes, Warnings& warnings);

}  // namespace whittle::docker

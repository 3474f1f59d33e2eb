#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "build/docker/ignore_file.h"
#include "build/docker/stages.h"
#include "config/config.h"

namespace whittle::docker {

// How a changed path feeds an image.
struct Input {
  bool named = true;  // false if it only lies under a copied folder
  bool certain =
      true;           // false if whittle had to guess, which says nothing of the path's other uses
  std::string where;  // "docker/Dockerfile:12, COPY"
};

// The inputs of one image. What cannot be read or understood makes every path an input.
class DockerImage {
 public:
  DockerImage(config::ImageSpec spec, const Tree& tree);

  const config::ImageSpec& spec() const { return spec_; }
  const Warnings& warnings() const { return warnings_; }
  std::optional<Input> input(const Change& change) const;
  // What it takes from a name that may stand for a folder.
  const std::vector<Source>& outside_sources() const { return outside_sources_; }
  // True if the image may have other inputs after this change.
  bool outdated_by(const Change& change) const {
    return unreadable_ || change.hides_files() || has(own_files_, change.path) ||
           scripts_.contains(change.path);
  }

 private:
  struct Rule {
    Source source;
    std::unique_ptr<const Glob> glob;  // none for a literal path
  };
  void read(const Tree& tree);
  void add_rule(Source source);
  std::optional<Input> from_context(const Change& change, std::string_view path) const;

  config::ImageSpec spec_;
  Warnings warnings_;
  Strings own_files_;              // the Dockerfile and the ignore files that would apply
  std::set<std::string> scripts_;  // that a RUN may call
  std::vector<Source> outside_sources_;
  bool unreadable_ = false;
  IgnoreFile ignore_;
  std::vector<Rule> rules_;
};

using Images = std::vector<std::shared_ptr<const DockerImage>>;

// Gives `images` one for each spec, reading those that it lacks. Throws Error if there are too
// many.
void load_images(const std::vector<config::ImageSpec>& specs, const Tree& tree, Images& images);

// Empties those that may have other inputs across these changes.
void forget_outdated(Images& images, const std::vector<Change>& changes);

bool is_dockerfile(std::string_view path);

}  // namespace whittle::docker

// How a project builds its images. A Dockerfile does not say which context, target, arguments or
// named contexts it is given. Commands, scripts, plugins' settings, and bake and Compose files do.
// None of them is evaluated: each word that could be such a choice is taken for one.
//
// Say a script has `docker build -f ci/Dockerfile --target test --build-arg CUDA=$V app`. Then
// ci/Dockerfile may be built in app/, as well as in ci/ and the root. The stage `test` counts
// beside the last one, and CUDA may have any value. A word that was no such choice only makes more
// run.
#pragma once

#include <map>
#include <set>

#include "build/docker/image.h"

namespace whittle::docker {

// True if this shell text may build an image.
bool mentions_a_builder(std::string_view text);

// By its name alone, whether it may be a bake or Compose file.
bool is_named_like_recipe(std::string_view path);

// One version of a bake or Compose file that a change edits.
struct ChangedRecipe {
  std::string path;
  Strings dockerfiles;  // their names; none if it may build any

  bool may_build(std::string_view dockerfile) const;
};

std::vector<ChangedRecipe> changed_recipes(const std::vector<Change>& changes, const Tree& before,
                                           const Tree& after);

class Recipes {
 public:
  explicit Recipes(const Tree& tree) : tree_(tree) {}

  // `folder` is where it may run, beside the root.
  void add_commands(std::string_view text, std::string_view folder = "");
  // The words of one step's plugins and environment.
  void add_settings(const std::set<std::string, std::less<>>& words);
  // Takes a Dockerfile of any name, a bake or Compose file, or a script that builds an image, and
  // passes over any other file.
  void add_file(const std::string& path);

  // For a config with no images: one for each Dockerfile, and each folder that may be its context.
  std::vector<config::ImageSpec> discover(std::set<std::string> dockerfiles) const;
  // Adds the targets and arguments that it may be given and does not list. Such an argument may
  // have any value. Returns false if there are none.
  bool complete(config::ImageSpec& image) const;
  // The files that a source in a named context may stand for.
  std::vector<PathPattern> patterns_for(const Source& source) const;

 private:
  struct NamedContext {
    std::set<std::string> folders;
    bool remote = false;
    bool unknown = false;
  };

  void add_recipe(std::string_view text, std::string_view folder);
  void add_named_context(std::string_view name, std::string_view value, std::string_view folder);
  // Any Dockerfile among the words may be built in any folder among them.
  void pair_up(const std::vector<std::string_view>& words, std::string_view folder);
  std::set<std::string> folders_at(std::string_view word, std::string_view folder) const;

  const Tree& tree_;
  std::set<std::string> targets_;
  std::set<std::string> arguments_;
  bool any_argument_ = false;
  std::map<std::string, std::set<std::string>> contexts_;  // by Dockerfile, beside those above it
  std::map<std::string, NamedContext, std::less<>> named_contexts_;
};

}  // namespace whittle::docker

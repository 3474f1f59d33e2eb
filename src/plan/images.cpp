#include "plan/images.h"

#include "build/docker/recipes.h"
#include "pipeline/script_reach.h"

namespace whittle::plan {
namespace {

// The steps, the files that they lead to, and the tree's bake and Compose files.
docker::Recipes all_recipes(const pipeline::Pipeline& pipeline, const Tree& tree) {
  docker::Recipes recipes(tree);
  std::string text;
  std::set<std::set<std::string, std::less<>>> settings;
  for (const pipeline::Step& step : pipeline.steps) {
    text.append(step.work.command).append("\n");
    settings.insert(step.paths.also_named.plain_paths());
  }
  recipes.add_commands(text);
  std::set<std::string> paths;
  for (const auto& words : settings) {
    recipes.add_settings(words);
    paths.insert(words.begin(), words.end());
  }
  for (const std::string& path : paths) text.append(path).append("\n");
  pipeline::ScriptReach reach(tree, false);
  reach.follow(std::move(text), "");
  std::set<std::string> files = reach.files();
  tree.walk("", [&](const std::string& path, EntryKind /*kind*/) {
    if (docker::is_named_like_recipe(path)) files.insert(path);
  });
  for (const std::string& path : files) {
    if (lang::file_kind_of(path) == lang::FileKind::Data) recipes.add_file(path);
  }
  return recipes;
}

// Gives a listed image the arguments and the target that its builders' commands add.
bool complete(config::ImageSpec& image, const pipeline::Pipeline& pipeline, const Tree& tree) {
  docker::Recipes recipes(tree);
  for (const pipeline::Step& step : pipeline.steps) {
    if (docker::mentions_a_builder(step.work.command) &&
        (image.built_by.empty() ||
         any(image.built_by, [&](const std::string& name) { return step.answers_to(name); })))
      recipes.add_commands(step.work.command);
  }
  return recipes.complete(image);
}

}  // namespace

void add_images(Project& project, const std::string& from, const std::string& to,
                const std::vector<Change>& changes, std::set<std::string> dockerfiles,
                select::ChangeSet& change_set) {
  const Tree& before = project.revisions.tree(from);
  const Tree& after = project.revisions.tree(to);
  std::optional<docker::Recipes> read;
  const auto recipes = [&]() -> const docker::Recipes& {
    return read ? *read : read.emplace(all_recipes(project.pipeline(), after));
  };
  const auto& listed = project.config().images;
  if (listed) {
    change_set.old_images = change_set.images = project.revisions.images(*listed, to);
    docker::forget_outdated(change_set.old_images, changes);
    docker::load_images(*listed, before, change_set.old_images);
  } else {
    docker::load_images(recipes().discover(std::move(dockerfiles)), after, change_set.images);
  }

  std::vector<docker::ChangedRecipe> changed;
  if (!change_set.images.empty()) changed = docker::changed_recipes(changes, before, after);
  for (auto& image : change_set.images) {
    config::ImageSpec spec = image->spec();
    if (listed && complete(spec, project.pipeline(), after))
      image = std::make_shared<const docker::DockerImage>(spec, after);
    std::vector<PathPattern>& inputs = spec.inputs.include;
    const size_t known = inputs.size();
    for (const docker::Source& source : image->outside_sources()) {
      for (PathPattern& pattern : recipes().patterns_for(source))
        inputs.push_back(std::move(pattern));
    }
    for (const docker::ChangedRecipe& recipe : changed) {
      if (recipe.may_build(spec.dockerfile)) inputs.push_back(PathPattern::prefix(recipe.path));
    }
    if (inputs.size() != known) image = std::make_shared<const docker::DockerImage>(spec, after);
  }
  // An image that was only discovered serves every step, so its past does not matter.
  if (!listed) change_set.old_images = change_set.images;
}

}  // namespace whittle::plan

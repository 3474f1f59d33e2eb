#include "build/docker/recipes.h"

#include "base/path.h"

namespace whittle::docker {
namespace {

// "" for one that is too large to be a recipe.
std::string small_text(const Tree& tree, const std::string& path) {
  try {
    return replace_all(tree.read(path, limits::kDockerfileBytes).value_or(""), "\xEF\xBB\xBF", "");
  } catch (const TooLarge&) {
    return "";
  }
}

bool reads_like_dockerfile(std::string_view text) {
  for (const std::string_view line : lines_of(text)) {
    const auto words = split(line, " \t\r");
    if (!words.empty() && !words[0].starts_with('#'))
      return words.size() > 1 && is_one_of(lower(words[0]), "from arg");
  }
  return false;
}

bool has_recipes_extension(std::string_view path) {
  return is_one_of(extension_of(path), ".hcl .json .yml .yaml");
}

bool is_recipe(std::string_view path, std::string_view text) {
  const auto starts_a_line = [&](const std::string& start) {
    return text.starts_with(start) || contains(text, "\n" + start);
  };
  return has_recipes_extension(path) &&
         (contains(name_of(path), "bake") || starts_a_line("target \"") ||
          (starts_a_line("services:") && contains(text, "build")));
}

// Of HCL, JSON or YAML alike, so that a key's value is the word after it.
std::vector<std::string_view> recipe_words(std::string_view text) {
  Budget::spend(100 * text.size());
  std::vector<std::string_view> words;
  for (std::string_view word : split(text, " \t\r\n=\"',{}[]")) {
    if (word.ends_with(':')) word.remove_suffix(1);
    if (!word.empty() && word != "-") words.push_back(word);
  }
  return words;
}

std::vector<std::string_view> values_of(const std::vector<std::string_view>& words,
                                        std::string_view key) {
  std::vector<std::string_view> values;
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == key) values.push_back(words[i]);
  }
  return values;
}

}  // namespace

bool mentions_a_builder(std::string_view text) {
  return contains(text, "build") &&
         (contains(text, "docker") || contains(text, "podman") || contains(text, "buildah"));
}

bool is_named_like_recipe(std::string_view path) {
  const std::string_view name = name_of(path);
  return has_recipes_extension(name) &&
         (contains(name, "compose") || contains(name, "bake") || name.ends_with(".hcl"));
}

bool ChangedRecipe::may_build(std::string_view dockerfile) const {
  return dockerfiles.empty() || any(dockerfiles, [&](const std::string& name) {
           return name == name_of(dockerfile) || contains(name, "$");
         });
}

std::vector<ChangedRecipe> changed_recipes(const std::vector<Change>& changes, const Tree& before,
                                           const Tree& after) {
  std::vector<ChangedRecipe> recipes;
  for (const Change& change : changes) {
    for (const Tree* tree : {&before, &after}) {
      if (!has_recipes_extension(change.path) || !tree->exists(change.path)) continue;
      const std::string text = small_text(*tree, change.path);
      // The clone may lack its content.
      if (text.empty() ? !is_named_like_recipe(change.path) : !is_recipe(change.path, text))
        continue;
      const auto words = recipe_words(text);
      // One that names no Dockerfile may override another that does.
      Strings names;
      for (const std::string_view name : values_of(words, "dockerfile"))
        names.emplace_back(name_of(name));
      if (!names.empty() && names.size() < std::max(values_of(words, "context").size(),
                                                    values_of(words, "build").size()))
        names.emplace_back("Dockerfile");
      recipes.push_back({change.path, std::move(names)});
    }
  }
  return recipes;
}

std::set<std::string> Recipes::folders_at(std::string_view word, std::string_view folder) const {
  std::set<std::string> found;
  for (const std::string_view start : {std::string_view(), folder}) {
    const auto path = normal_path(join_path(start, word));
    if (path && !word.starts_with('/') && (path->empty() || tree_.kind(*path) == EntryKind::Folder))
      found.insert(*path);
  }
  return found;
}

void Recipes::pair_up(const std::vector<std::string_view>& words, std::string_view folder) {
  Budget::spend(3000 * words.size());
  for (const std::string_view file : words) {
    for (const std::string& path :
         std::set{clamped_path(file), clamped_path(join_path(folder, file))}) {
      if (tree_.kind(path) != EntryKind::File ||
          !(is_dockerfile(path) || reads_like_dockerfile(small_text(tree_, path))))
        continue;
      Budget::spend(3000 * words.size());
      for (const std::string_view word : words) contexts_[path].merge(folders_at(word, folder));
    }
  }
}

void Recipes::add_named_context(std::string_view name, std::string_view value,
                                std::string_view folder) {
  NamedContext& context = named_contexts_[lower(name)];
  context.folders.merge(folders_at(value, folder));
  context.remote = context.remote || contains(value, ":");
  context.unknown = context.unknown || contains(value, "$");
}

void Recipes::add_commands(std::string_view text, std::string_view folder) {
  const std::string joined = replace_all(text, "\\\n", " ");
  for (const std::string_view line : lines_of(joined)) {
    const auto words = split(line, " \t\r=\"'\\();");
    if (mentions_a_builder(line)) pair_up(words, folder);
    for (size_t i = 1; i < words.size(); ++i) {
      const std::string_view flag = words[i - 1];
      const std::string value(words[i]);
      // Bake's are `--set x.target=a` and `--set x.args.A=1`.
      if (flag == "--target" || flag.ends_with(".target"))
        targets_.emplace(contains(value, "$") ? kUnknown : value);
      if (flag == "--set" && contains(value, ".args."))
        arguments_.insert(value.substr(value.rfind('.') + 1));
      if (flag == "--build-arg") arguments_.insert(value);
      any_argument_ = any_argument_ || (flag == "--build-arg" && contains(value, "$"));
      if (flag == "--build-context" && i + 1 < words.size())
        add_named_context(value, words[i + 1], folder);
    }
  }
}

void Recipes::add_settings(const std::set<std::string, std::less<>>& words) {
  targets_.insert(words.begin(), words.end());
  arguments_.insert(words.begin(), words.end());
  pair_up({words.begin(), words.end()}, "");
}

void Recipes::add_recipe(std::string_view text, std::string_view folder) {
  const auto words = recipe_words(text);
  // A variable's default or an entry of a matrix may end up as either.
  for (const std::string_view word : words) {
    targets_.emplace(word);
    arguments_.emplace(word);
  }
  if (any(values_of(words, "target"), [](auto value) { return contains(value, "$"); }))
    targets_.emplace(kUnknown);
  for (size_t i = 1; contains(text, "contexts") && i < words.size(); ++i)
    add_named_context(words[i - 1], words[i], folder);
  std::set<std::string> contexts = folders_at(".", folder);
  for (const std::string_view value : values_of(words, "context"))
    contexts.merge(folders_at(value, folder));
  // Here a Dockerfile's path starts in its context.
  for (const std::string_view name : values_of(words, "dockerfile")) {
    for (const std::string& context : contexts) {
      Budget::spend(3000);
      const std::string path = clamped_path(join_path(context, name));
      if (tree_.kind(path) == EntryKind::File) contexts_[path].insert(context);
    }
  }
}

void Recipes::add_file(const std::string& path) {
  const std::string text = small_text(tree_, path);
  if (reads_like_dockerfile(text)) {
    contexts_.try_emplace(path);
  } else if (is_recipe(path, text)) {
    add_recipe(text, parent_of(path));
  } else if (!has_recipes_extension(path) && mentions_a_builder(text)) {
    add_commands(text, parent_of(path));
  }
}

bool Recipes::complete(config::ImageSpec& image) const {
  if (targets_.empty() && arguments_.empty()) return false;
  const std::string text = replace_all(small_text(tree_, image.dockerfile), "\\\n", " ");
  Budget::spend(100 * text.size());
  const size_t listed = image.args.size() + image.other_targets.size();
  for (const std::string_view line : lines_of(text)) {
    const auto words = split(line, " \t\r");
    const std::string instruction = words.empty() ? "" : lower(words[0]);
    for (size_t i = 1; instruction == "arg" && i < words.size(); ++i) {
      const std::string name(words[i].substr(0, words[i].find('=')));
      if (any_argument_ || arguments_.contains(name)) image.args.try_emplace(name, kUnknown);
    }
    if (instruction != "from" || !image.target.empty()) continue;
    const std::string stage(words.back());
    if ((targets_.contains(std::string(kUnknown)) || targets_.contains(stage) ||
         targets_.contains(lower(stage))))
      image.other_targets.push_back(stage);
  }
  return image.args.size() + image.other_targets.size() != listed;
}

std::vector<config::ImageSpec> Recipes::discover(std::set<std::string> dockerfiles) const {
  for (const auto& [path, contexts] : contexts_) dockerfiles.insert(path);
  std::vector<config::ImageSpec> specs;
  for (const std::string& path : dockerfiles) {
    config::ImageSpec spec;
    spec.dockerfile = path;
    complete(spec);
    std::set<std::string> contexts;
    if (contexts_.contains(path)) contexts = contexts_.at(path);
    for (std::string_view folder = path; !folder.empty();) {
      Budget::spend(50 * path.size());
      contexts.emplace(folder = parent_of(folder));
    }
    // The nearest first, so that a reason names the likeliest.
    for (auto context = contexts.rbegin(); context != contexts.rend(); ++context) {
      Budget::spend(10'000 + 2000 * (spec.args.size() + spec.other_targets.size()));
      specs.emplace_back(spec).context = *context;
    }
  }
  return specs;
}

std::vector<PathPattern> Recipes::patterns_for(const Source& source) const {
  const auto found = named_contexts_.find(source.from);
  const NamedContext context = found != named_contexts_.end() ? found->second : NamedContext();
  // As much of the path as is sure.
  std::string_view inside = source.pattern;
  while (holds_any(inside, "*?[{\\\x01")) inside = parent_of(inside);
  std::vector<PathPattern> patterns;
  for (const std::string& folder : context.folders) {
    const std::string path = clamped_path(join_path(folder, inside));
    patterns.push_back(path.empty() ? PathPattern::glob("**") : PathPattern::prefix(path));
  }
  // Where nothing says what a name stands for, it may be any folder.
  const bool unexplained = source.use == Source::Use::Outside && context.folders.empty() &&
                           !context.remote && !holds_any(source.from, ":/@");
  if (context.unknown || unexplained)
    patterns.push_back(
        PathPattern::glob_or_folder(inside.empty() ? "**" : join_path("**", inside)));
  return patterns;
}

}  // namespace whittle::docker

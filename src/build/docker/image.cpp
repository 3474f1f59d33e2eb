#include "build/docker/image.h"

#include <fmt/core.h>

#include <set>

#include "base/budget.h"
#include "base/parallel.h"
#include "base/path.h"
#include "build/docker/scripts.h"

namespace whittle::docker {

bool is_dockerfile(std::string_view path) {
  const std::string name = lower(name_of(path));
  if (!contains(name, "erfile")) return false;
  for (const char* other :
       {".dockerignore", ".md", ".rst", ".png", ".svg", ".py", ".go", ".cpp", ".h", ".sh"}) {
    if (name.ends_with(other)) return false;
  }
  for (const std::string stem : {"dockerfile", "containerfile"}) {
    const bool leads =
        name.starts_with(stem) && (name == stem || contains(".-_", name.substr(stem.size(), 1)));
    if (leads || name.ends_with("." + stem)) return true;
  }
  return false;
}

DockerImage::DockerImage(config::ImageSpec spec, const Tree& tree) : spec_(std::move(spec)) {
  own_files_ = {spec_.dockerfile};
  try {
    for (std::string& path : tree.route(spec_.dockerfile)) own_files_.push_back(std::move(path));
    read(tree);
  } catch (const Error& error) {
    unreadable_ = true;
    const std::string warning =
        fmt::format("{}: {}; every file counts as its input", spec_.dockerfile, error.what());
    warnings_.push_back(warning);
  }
}

void DockerImage::read(const Tree& tree) {
  std::string ignore_file = spec_.dockerfile + ".dockerignore";
  own_files_.push_back(ignore_file);
  if (!tree.exists(ignore_file)) ignore_file = join_path(spec_.context, ".dockerignore");
  for (const std::string& path : tree.route(ignore_file)) own_files_.push_back(path);

  // A pack may name an image that this revision lacks.
  if (!tree.exists(spec_.dockerfile) && !spec_.written.present()) return;
  const auto text = tree.read(spec_.dockerfile, limits::kDockerfileBytes);
  if (!text) throw Error("the commit or this clone lacks the file");
  const Dockerfile file = parse_dockerfile(*text);
  if (file.instructions.empty()) return;
  Build build = plan_build(file, spec_);
  if (!build.target_found) {
    warnings_.push_back(
        fmt::format("{} has no stage '{}', so every stage counts", spec_.dockerfile, spec_.target));
  }
  // A file that is copied in any other way counts whatever the scripts do.
  if (any(build.sources,
          [](auto& s) { return s.use == Source::Use::Copied && s.pattern.empty(); })) {
    Scripted scripted = follow_scripts(build.sources, spec_, tree);
    scripts_ = std::move(scripted.sought);
    std::ranges::move(scripted.sources, std::back_inserter(build.sources));
  }
  rules_.reserve(build.sources.size());
  for (Source& source : build.sources) {
    if (!source.from.empty()) {
      outside_sources_.push_back(std::move(source));
      continue;
    }
    // Docker follows a source that is a link.
    if (source.use == Source::Use::Copied && !source.pattern.empty()) {
      const Strings route = tree.route(join_path(spec_.context, source.pattern));
      for (size_t i = 1; i < route.size(); ++i) {
        if (!is_at_or_below(route[i], spec_.context)) continue;
        add_rule({std::string(relative_to(route[i], spec_.context)), source.use, source.line,
                  source.instruction});
      }
    }
    add_rule(std::move(source));
  }
  Budget::spend(0);  // add_rule() takes a spent budget for a malformed pattern
  try {
    ignore_ = IgnoreFile(tree.read(ignore_file, limits::kDockerfileBytes).value_or(""));
  } catch (const Error& error) {
    warnings_.push_back(fmt::format("{}: {}; it excludes nothing", ignore_file, error.what()));
  }
}

void DockerImage::add_rule(Source source) {
  std::unique_ptr<const Glob> glob;
  if (holds_any(source.pattern, "*?[{\x01")) {
    try {
      // "$DIR/a" is "a" when the variable is "." or empty. A shell also expands braces.
      const bool braces = source.use != Source::Use::Copied && contains(source.pattern, "{");
      glob =
          std::make_unique<const Glob>(replace_all(source.pattern, kUnknown, "**"),
                                       braces ? Glob::Dialect::Buildkite : Glob::Dialect::Docker);
    } catch (const Error&) {
      if (source.use == Source::Use::Copied) throw;
    }
  }
  rules_.push_back({std::move(source), std::move(glob)});
}

std::optional<Input> DockerImage::from_context(const Change& change, std::string_view path) const {
  const auto describe = [&](const Source& source, bool named) {
    const bool certain = source.use == Source::Use::Copied
                             ? !contains(source.pattern, kUnknown)
                             : source.use != Source::Use::Scripted && source.pattern == path;
    return Input{named, certain,
                 fmt::format("{}:{}, {}", spec_.dockerfile, source.line, source.instruction)};
  };
  std::optional<Input> under_folder;
  const Source* run_file = nullptr;
  const Source* run_folder = nullptr;
  bool in_image = false;
  Budget::spend(10 * rules_.size());
  for (const auto& [source, glob] : rules_) {
    const bool holds_it =
        change.hides_files() && (glob ? glob->reaches_into(path) : is_below(source.pattern, path));
    const bool names_it = holds_it || (glob ? glob->matches(path) : source.pattern == path);
    const bool above_it =
        glob ? glob->matches_at_or_above(parent_of(path)) : is_below(path, source.pattern);
    if (source.use == Source::Use::Scripted) {
      if ((names_it || above_it) && run_folder == nullptr) run_folder = &source;
    } else if (source.use != Source::Use::Copied) {
      if (names_it && run_file == nullptr) run_file = &source;
      if (above_it && source.use == Source::Use::RunFolder) run_folder = &source;
    } else if (names_it) {
      return describe(source, true);
    } else if (above_it) {
      in_image = true;
      if (!source.pattern.empty() && !under_folder) under_folder = describe(source, false);
    }
  }
  if (in_image && run_file != nullptr) return describe(*run_file, true);
  if (in_image && run_folder != nullptr && !under_folder) return describe(*run_folder, false);
  return under_folder;
}

std::optional<Input> DockerImage::input(const Change& change) const {
  if (has(own_files_, change.path)) {
    const bool ignore_file = change.path.ends_with(".dockerignore");
    return Input{
        true, true,
        ignore_file ? "the ignore file of " + spec_.dockerfile : spec_.dockerfile + " itself"};
  }
  if (spec_.inputs.may_match(change) != nullptr) {
    return Input{true, spec_.inputs.names(change) != nullptr,
                 "the further inputs of " + spec_.dockerfile};
  }
  for (const std::string& alias : change.aliases) {
    if (auto found = input({alias}); found && found->named) return found;
  }
  if (unreadable_) return Input{true, false, spec_.dockerfile + ", which whittle cannot read"};
  if (!is_below(change.path, spec_.context)) return std::nullopt;
  const std::string_view path = relative_to(change.path, spec_.context);
  if (ignore_.excludes(path) && !change.hides_files()) return std::nullopt;
  return from_context(change, path);
}

void load_images(const std::vector<config::ImageSpec>& specs, const Tree& tree, Images& images) {
  if (specs.size() > limits::kImages)
    throw UntrustedDiff(over_limit_message("the number of images", limits::kImages));
  images.resize(specs.size());
  std::vector<size_t> missing;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!images[i]) missing.push_back(i);
  }

  parallel_for(missing.size(), [&](size_t i) {
    const Budget share(limits::kWork / std::max<size_t>(specs.size(), 8));
    images[missing[i]] = std::make_shared<const DockerImage>(specs[missing[i]], tree);
  });
}

void forget_outdated(Images& images, const std::vector<Change>& changes) {
  for (auto& image : images) {
    const auto outdates = [&](const Change& change) { return image->outdated_by(change); };
    if (image && any(changes, outdates)) image.reset();
  }
}

}  // namespace whittle::docker

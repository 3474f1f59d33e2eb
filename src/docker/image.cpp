#include "docker/image.h"

#include <fmt/core.h>

#include <set>

#include "base/parallel.h"
#include "base/path.h"

namespace whittle::docker {
namespace {

bool is_dockerfile(std::string_view path) {
  const std::string name = lower(name_of(path));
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

}  // namespace

Image::Image(config::Image spec, const Tree& tree, Warnings& warnings) : spec_(std::move(spec)) {
  own_files_ = tree.route(spec_.dockerfile);
  own_files_.push_back(spec_.dockerfile);
  try {
    read(tree, warnings);
  } catch (const Error& error) {
    unreadable_ = true;
    const std::string warning =
        fmt::format("{}: {}; every file counts as its input", spec_.dockerfile, error.what());
    warnings.push_back(warning);
  }
}

void Image::read(const Tree& tree, Warnings& warnings) {
  std::string ignore_file = spec_.dockerfile + ".dockerignore";
  own_files_.push_back(ignore_file);
  if (!tree.exists(ignore_file)) ignore_file = join_path(spec_.context, ".dockerignore");
  for (const std::string& path : tree.route(ignore_file)) own_files_.push_back(path);

  // A pack may name an image that this revision lacks.
  if (!tree.exists(spec_.dockerfile) && !spec_.written.present()) return;
  const auto text = tree.read(spec_.dockerfile);
  if (!text) throw Error("the commit or this clone lacks the file");
  Build build = plan_build(parse_dockerfile(*text), spec_);
  if (!build.target_found) {
    warnings.push_back(
        fmt::format("{} has no stage '{}', so every stage counts", spec_.dockerfile, spec_.target));
  }
  for (Source& source : build.sources) {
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
  try {
    ignore_ = IgnoreFile(tree.read(ignore_file).value_or(""));
  } catch (const Error& error) {
    warnings.push_back(fmt::format("{}: {}; it excludes nothing", ignore_file, error.what()));
  }
}

void Image::add_rule(Source source) {
  std::optional<Glob> glob;
  if (source.pattern.find_first_of("*?[{\x01") != std::string::npos) {
    try {
      // "$DIR/a" is "a" when the variable is "." or empty. A shell also expands braces.
      const bool braces = source.use != Source::Use::Copied && contains(source.pattern, "{");
      glob.emplace(replace_all(source.pattern, kUnknown, "**"),
                   braces ? Glob::Dialect::Buildkite : Glob::Dialect::Docker);
    } catch (const Error&) {
      if (source.use == Source::Use::Copied) throw;
    }
  }
  rules_.push_back({std::move(source), std::move(glob)});
}

std::optional<Input> Image::from_context(const Change& change, std::string_view path) const {
  const auto describe = [&](const Source& source, bool named) {
    const bool certain = source.use == Source::Use::Copied ? !contains(source.pattern, kUnknown)
                                                           : source.pattern == path;
    return Input{named, certain,
                 fmt::format("{}:{}, {}", spec_.dockerfile, source.line, source.instruction)};
  };
  std::optional<Input> under_folder;
  const Source* run_file = nullptr;
  const Source* run_folder = nullptr;
  bool in_image = false;
  for (const auto& [source, glob] : rules_) {
    const bool holds_it =
        change.hides_files() && (glob ? glob->reaches_into(path) : is_below(source.pattern, path));
    const bool names_it = holds_it || (glob ? glob->matches(path) : source.pattern == path);
    bool above_it = !glob && is_below(path, source.pattern);
    for (std::string_view folder = glob ? parent_of(path) : ""; !above_it && !folder.empty();
         folder = parent_of(folder)) {
      above_it = glob->matches(folder);
    }
    if (source.use != Source::Use::Copied) {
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

std::optional<Input> Image::input(const Change& change) const {
  if (has(own_files_, change.path)) {
    const bool ignore_file = change.path.ends_with(".dockerignore");
    return Input{
        true, true,
        ignore_file ? "the ignore file of " + spec_.dockerfile : spec_.dockerfile + " itself"};
  }
  if (spec_.inputs.may_match(change) != nullptr) {
    return Input{true, spec_.inputs.names(change) != nullptr,
                 "the inputs listed for " + spec_.dockerfile};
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

std::vector<Image> load_images(const std::vector<config::Image>& specs, const Tree& tree,
                               Warnings& warnings) {
  std::vector<std::optional<Image>> loaded(specs.size());
  std::vector<Warnings> said(specs.size());
  parallel_for(specs.size(), [&](size_t i) { loaded[i].emplace(specs[i], tree, said[i]); });
  std::vector<Image> images;
  for (size_t i = 0; i < specs.size(); ++i) {
    images.push_back(std::move(loaded[i].value()));
    warnings.insert(warnings.end(), said[i].begin(), said[i].end());
  }
  return images;
}

std::vector<config::Image> discover_images(const Listing& files, const std::vector<Change>& changes,
                                           std::string_view commands) {
  std::set<std::string> dockerfiles;
  for (const auto& [path, kind] : files) {
    if (is_dockerfile(path)) dockerfiles.insert(path);
  }
  for (const Change& change : changes) {
    if (is_dockerfile(change.path)) dockerfiles.insert(change.path);
  }
  config::Image spec;
  const auto words = split(commands, " \t\n=\"'\\");
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "--build-arg") spec.args[std::string(words[i])] = kUnknown;
    if (words[i - 1] == "--target")
      spec.other_targets.emplace_back(contains(words[i], "$") ? kUnknown : words[i]);
  }
  std::vector<config::Image> specs;
  for (const std::string& path : dockerfiles) {
    spec.dockerfile = path;
    for (spec.context = path; !spec.context.empty();) {
      spec.context = std::string(parent_of(spec.context));
      specs.push_back(spec);
    }
  }
  return specs;
}

}  // namespace whittle::docker

#include "setup/workflows.h"

#include <algorithm>

#include "base/console.h"
#include "base/files.h"
#include "base/path.h"
#include "base/unicode.h"
#include "ci/loader.h"
#include "git/lines.h"
#include "git/settings.h"
#include "setup/new_files.h"

namespace whittle::setup {
namespace {

// The disk, with edits that are not yet written.
class OverlayTree : public DiskTree {
 public:
  using DiskTree::DiskTree;

  std::map<std::string, std::string, std::less<>> texts;

  EntryKind kind(std::string_view path) const override {
    return texts.contains(path) ? EntryKind::File : DiskTree::kind(path);
  }
  std::optional<std::string> content(std::string_view path, size_t limit) const override {
    const auto edited = texts.find(path);
    return edited != texts.end() ? edited->second : DiskTree::content(path, limit);
  }
};

void check_action(const std::string& action) {
  const size_t at = action.find('@');
  const bool plain = std::all_of(action.begin(), action.end(), [](char c) {
    return is_word(c) || contains("-./@", {&c, 1});
  });
  if (!action.empty() && (!plain || at >= action.size() - 1 || action.find('/') >= at))
    throw InputError("--action must be OWNER/REPO@REF");
}

std::string path_in(const git::Checkout& checkout, const Tree& disk, const std::string& file) {
  for (std::string path : {checkout.path_of(file), normal_path(file).value_or("")}) {
    if (disk.kind(path) == EntryKind::File) return path;
  }
  throw InputError(file + " is no file of this repository" + suggest(file, adoptable(disk)));
}

// The steps that plain `init` guessed give way to a workflow.
std::string config_with(const OverlayTree& draft, const std::string& workflow,
                        const Listing& files) {
  const std::string name(config::kConfigFile);
  if (!draft.leads_to_entry(name)) return config_text({workflow}, files, false);
  return config::with_pipeline(config::read_yaml_text(draft, name), workflow, kStepsFile);
}

std::pair<config::Config, pipeline::Pipeline> read_draft(const Tree& draft) {
  config::Config config =
      config::load(config::read_file(draft, std::string(config::kConfigFile)), {}, draft);
  std::vector<ci::Source> sources;
  for (const std::string& path : config.pipelines) sources.push_back({path, {}});
  Warnings ignored;
  pipeline::Pipeline pipeline = ci::Loader().load(config, sources, draft, ignored);
  return {std::move(config), std::move(pipeline)};
}

// "owner/name", from the address of `origin`.
std::string own_name(const git::Repository& repository) {
  const std::string url = git::url_of_origin(repository);
  const auto parts =
      split(std::string_view(url).substr(0, url.size() - (url.ends_with(".git") ? 4 : 0)), "/:");
  return parts.size() < 3 ? ""
                          : std::string(parts[parts.size() - 2]).append("/").append(parts.back());
}

}  // namespace

Strings adoptable(const Tree& disk) {
  for (const ci::Platform* platform : ci::platforms()) {
    if (platform->adoptable != nullptr) return platform->adoptable(disk);
  }
  return {};
}

int adopt_workflows(const InitOptions& options, const git::Checkout& checkout,
                    const Listing& files) {
  check_action(options.action);
  const std::string config_file(config::kConfigFile);
  OverlayTree draft(checkout.root);
  const ci::Platform* platform = nullptr;
  Strings notes;
  ci::Adoption::LeftAlone left_alone;
  Strings workflows;
  for (const std::string& given : options.workflows)
    workflows.push_back(path_in(checkout, draft, given));
  for (const std::string& file : workflows) {
    draft.texts[config_file] = config_with(draft, file, files);
    const pipeline::Pipeline pipeline = read_draft(draft).second;
    platform = ci::platform_named(pipeline.platform);
    if (platform->adopt == nullptr) throw InputError(file, 1, "this is not a workflow");
    ci::Adoption adoption = platform->adopt(
        {file, options.action, options.in_job, own_name(*checkout.repository), workflows}, pipeline,
        draft);
    left_alone.merge(adoption.left_alone);
    for (auto& [path, text] : adoption.texts) draft.texts[path] = std::move(text);
    for (const std::string& note : adoption.notes)
      notes.push_back(options.workflows.size() > 1 ? std::string(name_of(file)) + ": " + note
                                                   : note);
  }

  const auto [config, pipeline] = read_draft(draft);
  const std::string prospects = platform->prospects(pipeline, left_alone, config.tests, draft);
  const DiskTree disk(checkout.root);
  const bool changed = any(draft.texts, [&](const auto& file) {
    return disk.read(file.first, limits::kYamlBytes) != file.second;
  });
  print((changed ? "" : "Nothing to change.\n\n") + prospects);
  for (const auto& [path, text] : draft.texts) {
    const std::string before = disk.read(path, limits::kYamlBytes).value_or("");
    if (before == text) continue;
    write_file_atomically(join_path(checkout.root, disk.route(path).back()), text);
    const std::string patch = git::patch(path, before, text);
    for (const std::string_view line : lines_of(patch)) print(printable(line) + "\n");
  }
  if (changed) print("\n");
  if (options.action.empty()) write_templates(checkout.root, platform, false);
  for (const std::string& note : notes) print(printable(note) + "\n");
  warn_of_ignored(checkout);
  print(std::string("\nNext:\n  1. See what past commits would have run: whittle replay\n  2. ") +
        (options.action.empty() ? "Unless whittle is on the runners' PATH, say where to get it in "
                                  ".whittle/install.env\n  3. "
                                : "") +
        "Merge this. Once main has run, pull requests leave out what they cannot affect.\n");
  return 0;
}

}  // namespace whittle::setup

#include "setup/new_files.h"

#include <algorithm>
#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/path.h"
#include "base/unicode.h"
#include "git/settings.h"
#include "setup/templates.h"

namespace whittle::setup {
namespace {

namespace fs = std::filesystem;

// Where a file of pipelines/ goes for this platform; "" if it is not needed.
std::string place_of(const std::string& path, const ci::Platform* platform) {
  if (platform == nullptr) return path == "schema.json" ? ".whittle/" + path : "";
  if (parent_of(path) == platform->setup.templates)
    return join_path(platform->setup.folder, name_of(path));
  return parent_of(path).empty() || is_below(path, platform->name) ? ".whittle/" + path : "";
}

}  // namespace

std::string config_text(const Strings& pipelines, const Listing& files, bool has_pack) {
  std::string text = config::text_naming(pipelines);
  if (has_pack)
    return text + "\n# A built-in rule pack has this project's images and ignored paths.\n";
  text += "\n# Inside a step, run only the tests that a change can affect.\ntests: true\n";
  text +=
      "\n# Paths that no step uses. `whittle check` suggests some once there is evidence.\n# "
      "ignore: [\"notes/**\"]\n";
  const auto dockerfile = std::find_if(files.begin(), files.end(), [](const auto& file) {
    return name_of(file.first).starts_with("Dockerfile");
  });
  if (dockerfile != files.end()) {
    text +=
        "\n# Until images are listed, every Dockerfile counts for every step.\n# images:\n#   ci: "
        "{dockerfile: \"" +
        printable(dockerfile->first) + "\", built_by: KEY}\n";
  }
  return text;
}

void write_new(const std::string& root, const std::string& path, std::string_view text) {
  if (DiskTree(root).exists(path)) return print("kept  " + path + "\n");
  const std::string full = join_path(root, path);
  write_file_atomically(full, text);
  if (text.starts_with("#!"))
    fs::permissions(full, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  print("wrote " + path + "\n");
}

void write_templates(const std::string& root, const ci::Platform* platform, bool pipelines_too) {
  for (const auto& [path, text] : templates()) {
    const std::string place = place_of(path, platform);
    if (is_below(place, ".whittle") || (pipelines_too && !place.empty()))
      write_new(root, place, text);
  }
}

void warn_of_ignored(const git::Checkout& checkout) {
  const DiskTree disk(checkout.root);
  std::set<std::string> written{std::string(config::kConfigFile), kStepsFile};
  for (const ci::Platform* platform : ci::platforms()) {
    for (const auto& [path, text] : templates()) written.insert(place_of(path, platform));
  }
  Strings ignored;
  for (const std::string& path : written) {
    if (!path.empty() && disk.exists(path) && git::would_ignore(*checkout.repository, path))
      ignored.push_back(path);
  }
  if (!ignored.empty())
    print("\ngit ignores some of these files, and CI needs them. Run: git add -f " +
          join(ignored, " ") + "\n");
}

}  // namespace whittle::setup

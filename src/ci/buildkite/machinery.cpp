#include "ci/buildkite/machinery.h"

#include "base/path.h"
#include "base/yaml/parse.h"
#include "ci/buildkite/pipeline.h"
#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

constexpr std::string_view kHooks = ".buildkite/hooks";

void follow_compose(Machinery& machinery, const std::string& path) {
  std::string script;
  const std::string text = machinery_text(machinery.after, path);
  try {
    for (const yaml::Node& file : yaml::parse_all(path, text, yaml::RepeatedKeys::LastWins)) {
      for (const auto& [name, service] : file["services"].entries()) {
        for (const char* key : {"entrypoint", "command", "env_file"})
          add_texts(service[key], script);
      }
    }
  } catch (const InputError&) {
    script = text;
  }
  machinery.scripts.follow(script, path);
}

}  // namespace

void find_machinery(Machinery& machinery) {
  std::set<std::string> hook_folders{std::string(kHooks)};
  std::set<std::string> compose_files;
  if (const auto* written = std::any_cast<Pipeline>(&machinery.pipeline.native)) {
    for (const Step& step : written->steps) {
      for (const auto& [source, settings] : plugins_of(step.attributes)) {
        // whittle's own runs nothing of the project.
        if (source.text().starts_with("./") && !source.text().starts_with("./.whittle/"))
          hook_folders.insert(clamped_path(source.text() + "/hooks"));
        if (plugin_name(source.text()) != "docker-compose") continue;
        const yaml::Node& config = settings["config"];
        for (const yaml::Node& file : config.is_list() ? config.items() : std::vector{config})
          compose_files.insert(file.is_scalar() ? clamped_path(file.text()) : "docker-compose.yml");
      }
    }
  }
  for (const std::string& folder : hook_folders) {
    for (const auto& [hook, kind] : machinery.after.files(folder))
      machinery.scripts.follow(machinery_text(machinery.after, hook), hook);
  }
  for (const std::string& path : compose_files) follow_compose(machinery, path);
  for (const Change& change : machinery.changes) {
    if (is_at_or_below(change.path, kHooks) || change.path.starts_with(".buildkite/whittle-"))
      machinery.uses[change.path] = {select::CiScriptUse::Kind::Certain,
                                     "is a part of the CI's own set-up"};
  }
}

}  // namespace whittle::ci::buildkite

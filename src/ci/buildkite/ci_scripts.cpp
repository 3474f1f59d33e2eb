#include "ci/buildkite/ci_scripts.h"

#include "base/path.h"
#include "base/yaml/parse.h"
#include "ci/buildkite/pipeline.h"
#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

constexpr std::string_view kHooks = ".buildkite/hooks";

void follow_compose(CiScripts& ci_scripts, const std::string& path) {
  std::string script;
  const std::string text = ci_script_text(ci_scripts.after, path);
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
  ci_scripts.scripts.follow(script, path);
}

}  // namespace

void find_ci_scripts(CiScripts& ci_scripts) {
  std::set<std::string> hook_folders{std::string(kHooks)};
  std::set<std::string> compose_files;
  if (const auto* written = std::any_cast<Pipeline>(&ci_scripts.pipeline.native)) {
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
    for (const auto& [hook, kind] : ci_scripts.after.files(folder))
      ci_scripts.scripts.follow(ci_script_text(ci_scripts.after, hook), hook);
  }
  for (const std::string& path : compose_files) follow_compose(ci_scripts, path);
  for (const Change& change : ci_scripts.changes) {
    if (is_at_or_below(change.path, kHooks) || change.path.starts_with(".buildkite/whittle-"))
      ci_scripts.uses[change.path] = {select::CiScriptUse::Kind::Certain,
                                      "is a part of the CI's own set-up"};
  }
}

}  // namespace whittle::ci::buildkite

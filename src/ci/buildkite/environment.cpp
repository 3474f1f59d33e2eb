#include "ci/buildkite/environment.h"

#include "base/error.h"
#include "base/files.h"
#include "base/yaml/parse.h"
#include "ci/buildkite/written.h"
#include "recorder/proposed_change.h"

namespace whittle::ci::buildkite {
namespace {

std::string variable(const std::string& name) { return environment(("BUILDKITE_" + name).c_str()); }

}  // namespace

std::optional<Build> read_environment() {
  if (environment("BUILDKITE") != "true") return std::nullopt;
  Build build;
  build.head = variable("PULL_REQUEST_USING_MERGE_REFSPEC") == "true" ? "HEAD" : variable("COMMIT");
  build.scheduled = variable("SOURCE") == "schedule";
  const std::string labels = variable("PULL_REQUEST_LABELS");
  for (const std::string_view label : split(labels, ",")) build.labels.emplace_back(trim(label));

  build.branch = variable("BRANCH");
  build.default_branch = variable("PIPELINE_DEFAULT_BRANCH");
  const auto* change = recorder::proposed_change("buildkite", environment);
  build.is_proposed_change = change != nullptr;
  const bool queued =
      change != nullptr && change->kind == recorder::ProposedChange::Kind::MergeQueue;
  if (change != nullptr)
    build.untrusted_event = queued ? "an entry of a merge queue" : "a pull request";
  if (!variable("GIT_DIFF_BASE").empty()) {
    build.base = variable("GIT_DIFF_BASE");
  } else if (queued) {
    // The queue's base commit is the entry ahead, which may merge on this one's pass.
    const std::string target = variable("MERGE_QUEUE_BASE_BRANCH");
    build.base = "origin/" + (target.empty() ? build.default_branch : target);
  } else if (change != nullptr && !variable("PULL_REQUEST_BASE_BRANCH").empty()) {
    build.base = "origin/" + variable("PULL_REQUEST_BASE_BRANCH");
  } else if (!build.default_branch.empty() && build.branch != build.default_branch &&
             variable("TAG").empty()) {
    build.base = "origin/" + build.default_branch;
  } else {
    build.pushed = variable("TAG").empty() && variable("SOURCE") == "webhook";
    build.no_base = "Buildkite does not say which commit this push started from";
  }
  return build;
}

bool plugin_uploads() { return environment("WHITTLE_PLUGIN_UPLOADS") == "true"; }

yaml::Node own_plugin() {
  try {
    // The next upload would expand a `$` again.
    const yaml::Node plugins = yaml::parse(
        "BUILDKITE_PLUGINS", replace_all(replace_all(variable("PLUGINS"), "$", "$$"), "\\/", "/"));
    for (const yaml::Node& plugin : plugins.items()) {
      if (is_own_plugin(plugin.entries().empty() ? yaml::Entry{plugin, {}}
                                                 : plugin.entries().front()))
        return plugin;
    }
  } catch (const InputError&) {
    return {};
  }
  return {};
}

}  // namespace whittle::ci::buildkite

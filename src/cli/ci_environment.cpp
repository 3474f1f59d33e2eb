#include "cli/ci_environment.h"

#include "base/files.h"
#include "base/json.h"
#include "base/yaml/parse.h"

namespace whittle::cli {
namespace {

std::string buildkite(const std::string& name) {
  return environment(("BUILDKITE_" + name).c_str());
}

CiBuild from_buildkite() {
  CiBuild build;
  build.head =
      buildkite("PULL_REQUEST_USING_MERGE_REFSPEC") == "true" ? "HEAD" : buildkite("COMMIT");
  build.scheduled = buildkite("SOURCE") == "schedule";
  const std::string labels = buildkite("PULL_REQUEST_LABELS");
  for (const std::string_view label : split(labels, ",")) build.labels.emplace_back(trim(label));

  const std::string default_branch = buildkite("PIPELINE_DEFAULT_BRANCH");
  const bool pull_request = !has(Strings{"", "false"}, buildkite("PULL_REQUEST"));
  if (!buildkite("GIT_DIFF_BASE").empty()) {
    build.base = buildkite("GIT_DIFF_BASE");
  } else if (!buildkite("MERGE_QUEUE_BASE_COMMIT").empty()) {
    build.base = buildkite("MERGE_QUEUE_BASE_COMMIT");
  } else if (pull_request && !buildkite("PULL_REQUEST_BASE_BRANCH").empty()) {
    build.base = "origin/" + buildkite("PULL_REQUEST_BASE_BRANCH");
  } else if (!default_branch.empty() && buildkite("BRANCH") != default_branch &&
             buildkite("TAG").empty()) {
    build.base = "origin/" + default_branch;
  } else {
    build.pushed = buildkite("TAG").empty() && buildkite("SOURCE") == "webhook";
    build.no_base = "Buildkite does not say which commit this push started from";
  }
  return build;
}

std::string text_at(const Json& event, const char* pointer) {
  const Json::json_pointer place(pointer);
  return event.contains(place) && event.at(place).is_string() ? event.at(place).get<std::string>()
                                                              : "";
}

void read_pull_request(const Json& event, const git::Repository* repository, CiBuild& build) {
  build.base = text_at(event, "/pull_request/base/sha");
  // The payload's base can lag behind the one that GitHub merged with.
  const git::Repository::Commit* merge =
      repository != nullptr ? repository->commit(build.head) : nullptr;
  if (merge != nullptr && merge->parents.size() == 2 &&
      merge->parents[1] == text_at(event, "/pull_request/head/sha")) {
    build.base = merge->parents[0];
  }
  for (const Json& label : event.value(Json::json_pointer("/pull_request/labels"), Json::array())) {
    build.labels.push_back(text_at(label, "/name"));
  }
}

CiBuild from_github(const git::Repository* repository, Warnings& warnings) {
  CiBuild build;
  build.head = environment("GITHUB_SHA");
  const std::string name = environment("GITHUB_EVENT_NAME");
  build.scheduled = name == "schedule";
  build.no_base = "a " + name + " event has no base";
  try {
    const Json event = read_json_file(environment("GITHUB_EVENT_PATH"));
    if (name == "pull_request_target") build.head = text_at(event, "/pull_request/head/sha");
    if (name == "pull_request" || name == "pull_request_target")
      read_pull_request(event, repository, build);
    if (name == "merge_group") build.base = text_at(event, "/merge_group/base_sha");
    if (name == "push") {
      const std::string before = text_at(event, "/before");
      const bool rewritten =
          event.value("forced", false) || before.find_first_not_of('0') == std::string::npos;
      build.base = rewritten ? "" : before;
      build.base_is_ancestor = true;
      build.no_base = "the push made a new branch or rewrote its history";
    }
  } catch (const std::exception& error) {
    warnings.push_back(std::string("cannot read GitHub's event: ") + error.what());
    build.base.clear();
  }
  return build;
}

}  // namespace

yaml::Node own_plugin() {
  try {
    // The next upload would expand a `$` again.
    const yaml::Node plugins = yaml::parse(
        "BUILDKITE_PLUGINS", replace_all(replace_all(buildkite("PLUGINS"), "$", "$$"), "\\/", "/"));
    for (const yaml::Node& plugin : plugins.items()) {
      if (contains(plugin.entries().empty() ? plugin.text() : plugin.entries().front().key.text(),
                   "whittle-buildkite-plugin"))
        return plugin;
    }
  } catch (const InputError&) {
    return {};
  }
  return {};
}

std::string why_untrusted(const PathSet& branches) {
  std::string branch;
  std::string default_branch;
  if (environment("BUILDKITE") == "true") {
    if (!has(Strings{"", "false"}, buildkite("PULL_REQUEST"))) return "this is a pull request";
    branch = buildkite("BRANCH");
    default_branch = buildkite("PIPELINE_DEFAULT_BRANCH");
  } else if (environment("GITHUB_ACTIONS") == "true") {
    const std::string event = environment("GITHUB_EVENT_NAME");
    if (!has(Strings{"push", "schedule", "workflow_dispatch"}, event))
      return "this is a " + event + " event";
    branch = environment("GITHUB_REF_NAME");
    try {
      default_branch =
          text_at(read_json_file(environment("GITHUB_EVENT_PATH")), "/repository/default_branch");
    } catch (const Error&) {
      default_branch.clear();
    }
    if (event == "schedule") default_branch = branch;
  }
  const bool usual = default_branch.empty() ? has(Strings{"", "main", "master"}, branch)
                                            : branch == default_branch;
  return usual || branches.match(branch) != nullptr
             ? ""
             : branch + " is not the default branch or listed under evidence.branches";
}

CiBuild read_ci_environment(const git::Repository* repository, Warnings& warnings) {
  if (environment("BUILDKITE") == "true") return from_buildkite();
  if (environment("GITHUB_ACTIONS") == "true") return from_github(repository, warnings);
  return {};
}

}  // namespace whittle::cli

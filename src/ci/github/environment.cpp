#include "ci/github/environment.h"

#include "base/files.h"
#include "base/json.h"
#include "ci/github/triggers.h"

namespace whittle::ci::github {
namespace {

std::string text_at(const Json& event, const char* pointer) {
  const Json::json_pointer place(pointer);
  return event.contains(place) && event.at(place).is_string() ? event.at(place).get<std::string>()
                                                              : "";
}

void read_pull_request(const Json& event, const git::Repository* repository, Build& build) {
  build.base = text_at(event, "/pull_request/base/sha");
  // A checkout of the branch itself lacks the merge.
  if (const std::string own = text_at(event, "/pull_request/head/sha");
      repository != nullptr && repository->commit(build.head) == nullptr &&
      repository->resolve("HEAD") == own)
    build.head = own;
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

}  // namespace

std::optional<Build> read_environment(const git::Repository* repository, Warnings& warnings) {
  if (environment("GITHUB_ACTIONS") != "true") return std::nullopt;
  Build build;
  build.head = environment("GITHUB_SHA");
  const std::string name = environment("GITHUB_EVENT_NAME");
  build.scheduled = name == "schedule";
  build.no_base = "a " + name + " event has no base";
  build.branch = environment("GITHUB_REF_NAME");
  build.is_proposed_change = in_proposed_change();
  if (build.is_proposed_change || !is_one_of(name, "push schedule workflow_dispatch"))
    build.untrusted_event = "a " + name + " event";
  const bool is_tag = environment("GITHUB_REF_TYPE") == "tag";
  if (is_tag) build.untrusted_event = "a tag";
  if (build.scheduled) build.default_branch = build.branch;
  try {
    const Json event = read_json_file(environment("GITHUB_EVENT_PATH"));
    if (!build.scheduled) build.default_branch = text_at(event, "/repository/default_branch");
    if (name == "pull_request_target") build.head = text_at(event, "/pull_request/head/sha");
    if (name == "pull_request" || name == "pull_request_target")
      read_pull_request(event, repository, build);
    // The event's base_sha is the entry ahead, which may merge on this one's pass.
    if (const std::string ref = text_at(event, "/merge_group/base_ref");
        name == "merge_group" && !ref.empty())
      build.base = "origin/" + ref.substr(ref.starts_with("refs/heads/") ? 11 : 0);
    if (name == "push" && is_tag) {
      build.no_base = "a tag has no base";
    } else if (name == "push" && !build.branch.empty() && !build.on_default_branch()) {
      // The push before may have failed or been cancelled, so this one answers for the branch.
      if (!build.default_branch.empty()) build.base = "origin/" + build.default_branch;
      build.no_base = "the event does not name the default branch";
    } else if (name == "push") {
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

}  // namespace whittle::ci::github

#include "ci/github/triggers.h"

#include "base/files.h"
#include "base/path.h"
#include "ci/github/expression.h"
#include "config/config.h"
#include "recorder/proposed_change.h"

namespace whittle::ci::github {
namespace {

using recorder::kProposedChanges;
using recorder::ProposedChange;
using yaml::Node;

// Each pattern, and whether it starts with `!`.
std::vector<std::pair<PathPattern, bool>> filter_of(const Node& list, std::string_view what) {
  std::vector<std::pair<PathPattern, bool>> patterns;
  for (const Node& item : list.as_scalars(what)) {
    const bool negated = item.text().starts_with('!');
    const Node pattern = Node::scalar(item.text().substr(negated ? 1 : 0), false, item.place());
    patterns.emplace_back(config::read_patterns(pattern, what, PathPattern::github).front(),
                          negated);
  }
  return patterns;
}

// The last pattern that matches decides, so a `!` takes only from those before it.
std::vector<PathSet> in_order(const Node& list) {
  std::vector<PathSet> sets;
  for (const auto& [pattern, negated] : filter_of(list, "paths")) {
    Budget::spend(100 * sets.size());
    if (negated) {
      for (PathSet& set : sets) set.exclude.push_back(pattern);
      continue;
    }
    if (sets.empty() || !sets.back().exclude.empty()) sets.emplace_back();
    sets.back().include.push_back(pattern);
  }
  return sets;
}

bool is_off(const Node& condition, const char* event, const char* ref) {
  const Json github{
      {"event_name", event}, {"ref_type", "branch"}, {"ref", ref}, {kOthers, unknown()}};
  References ignored;
  return holds(condition, {{"github", github}, {kOthers, unknown()}}, ignored) == false;
}

bool names_copies(std::string_view pattern) { return pattern.starts_with("pull-request/"); }

// A workflow that any push starts is not taken for one of pull requests.
bool is_meant_for(const Node& workflow, const ProposedChange& change) {
  return change.event != nullptr && has_trigger(workflow, change.event) &&
         (change.kind != ProposedChange::Kind::Copy ||
          any(workflow["on"]["push"]["branches"].as_strings("branches"), names_copies));
}

// To most workflows a push is main's, and `if: github.event_name == 'push'` says so.
bool may_meet(const Node& workflow, const ProposedChange& change) {
  return change.event != nullptr &&
         (change.kind != ProposedChange::Kind::Copy || is_meant_for(workflow, change) ||
          recorder::proposed_change("github", environment) == &change);
}

}  // namespace

bool is_workflow(std::string_view path) {
  return parent_of(path) == kWorkflows && (path.ends_with(".yml") || path.ends_with(".yaml"));
}

bool has_trigger(const Node& workflow, std::string_view event) {
  const Node& on = workflow["on"];
  return on[event].present() || on.text() == event ||
         any(on.items(), [&](const Node& item) { return item.text() == event; });
}

bool in_proposed_change() {
  const ProposedChange* change = recorder::proposed_change("github", environment);
  return change != nullptr && change->kind != ProposedChange::Kind::SideRun;
}

bool runs_for_proposed_changes(const Node& workflow) {
  return any(kProposedChanges,
             [&](const ProposedChange& change) { return is_meant_for(workflow, change); });
}

bool runs_on_main(const Node& workflow) {
  const Node& push = workflow["on"]["push"];
  const bool by_push =
      push["branches"].present()
          ? any(push["branches"].as_strings("branches"),
                [](auto& pattern) { return !names_copies(pattern) && !pattern.starts_with('!'); })
          : push["branches-ignore"].present() || !push.first_of({"tags", "tags-ignore"}).present();
  return has_trigger(workflow, "schedule") || (has_trigger(workflow, "push") && by_push);
}

std::string unless_proposed_change(const Node& workflow) {
  Strings parts;
  for (const ProposedChange& change : kProposedChanges) {
    if (may_meet(workflow, change)) parts.emplace_back(change.unless);
  }
  return join(parts, " && ");
}

std::string filter_of_pull_requests(const Node& workflow) {
  if (!has_trigger(workflow, "pull_request")) {
    const Node& push = workflow["on"]["push"];
    if (!any(push["branches"].as_strings("branches"), names_copies)) return "`on`";
    return push["paths"].present()          ? "`paths`"
           : push["paths-ignore"].present() ? "`paths-ignore`"
                                            : "";
  }
  const Node& event = workflow["on"]["pull_request"];
  for (const auto& [key, value] : event.entries()) {
    const Strings names = value.is_map() ? Strings() : value.as_strings(key.text());
    const bool starts_all = key.text() == "types"
                                ? has(names, "opened") && has(names, "synchronize")
                                : is_one_of(key.text(), "branches branches-ignore");
    if (!starts_all) return "`" + key.text() + "`";
  }
  return "";
}

pipeline::Paths paths_of(const Node& workflow) {
  if (environment("GITHUB_EVENT_NAME") == "merge_group") return {};
  const Node& event = workflow["on"].first_of({"pull_request", "pull_request_target", "push"});
  pipeline::Paths paths;
  if (std::vector<PathSet> sets = in_order(event["paths"]); !sets.empty())
    paths.declared = std::move(sets);
  for (const auto& [pattern, negated] : filter_of(event["paths-ignore"], "paths-ignore"))
    (negated ? paths.spared.exclude : paths.spared.include).push_back(pattern);
  paths.binding = paths.declared || !paths.spared.include.empty();
  return paths;
}

bool is_off_in_proposed_changes(const Node& condition, const Node& workflow) {
  // The refs are made up, so they answer only a question about a tag, or a branch by its name.
  const std::string& text = condition.text();
  return without_success(text) && !contains(text, "refs/pull") && !contains(text, "queue") &&
         !any(kProposedChanges, [&](const ProposedChange& change) {
           return may_meet(workflow, change) &&
                  !is_off(condition, change.event, change.example_ref);
         });
}

bool holds_whatever_the_event(const Node& condition, const Node& workflow) {
  const Json ready{{"pull_request", {{"draft", false}, {kOthers, unknown()}}},
                   {kOthers, unknown()}};
  const Json event = has_trigger(workflow, "pull_request") ? Json("pull_request") : unknown();
  const Json github{{"event_name", event}, {"event", ready}, {kOthers, unknown()}};
  References references;
  const auto in_pull_request =
      holds(condition, {{"github", github}, {kOthers, unknown()}}, references);
  const auto tells_event = [](const std::string& name) {
    return name.starts_with("inputs") ||
           (name.starts_with("github") && !name.starts_with("github.repository"));
  };
  return in_pull_request == true ||
         (!any(references.contexts, tells_event) &&
          (in_pull_request != false || !contains(lower(condition.text()), "github.event")));
}

bool is_off_on_main(const Node& condition) {
  return !any(std::array{"push", "schedule"}, [&](const char* event) {
    References ignored;
    const Json github{{"event_name", event}, {kOthers, unknown()}};
    return holds(condition, {{"github", github}, {kOthers, unknown()}}, ignored) != false;
  });
}

bool is_only_for_releases(const Node& condition, const Node& workflow) {
  // Any branch may be the one that is recorded.
  return is_off_in_proposed_changes(condition, workflow) &&
         !contains(condition.text(), "refs/heads") &&
         !any(std::array{"push", "schedule", "workflow_dispatch"},
              [&](const char* event) { return !is_off(condition, event, "refs/heads/main"); });
}

}  // namespace whittle::ci::github

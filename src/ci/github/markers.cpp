#include "ci/github/markers.h"

#include <fmt/core.h>

namespace whittle::ci::github {

namespace {

void add_steps(const yaml::Node& list, std::vector<yaml::Node>& steps) {
  for (const yaml::Node& step : list.items()) {
    const auto is_only = [&](std::string_view keys) {
      const yaml::Node rest = step.expect_map("a step").without("name").without("id");
      return rest.entries().size() == 1 && is_one_of(rest.entries().front().key.text(), keys);
    };
    Budget::spend(1000);
    if (is_only("parallel") && step["parallel"].is_list()) {
      add_steps(step["parallel"], steps);
    } else if (!is_only("wait wait-all cancel")) {
      steps.push_back(step);
    }
  }
}

}  // namespace

std::string uses_of(const yaml::Node& node) {
  const std::string& uses = node["uses"].text();
  return uses.starts_with("$/") ? "." + uses.substr(1) : uses;
}

std::vector<yaml::Node> steps_of(const yaml::Node& job) {
  std::vector<yaml::Node> steps;
  add_steps(job["steps"], steps);
  return steps;
}

std::string action_of(const yaml::Node& step) {
  const std::string uses = uses_of(step);
  return lower(uses.substr(0, uses.find('@')));
}

bool is_own_action(const yaml::Node& step) {
  const std::string action = action_of(step);
  return action == kVendoredAction || (!action.starts_with('.') && action.ends_with("/whittle")) ||
         (!action.empty() && step["id"].text() == "whittle");
}

bool is_hook(const yaml::Node& step) {
  return is_own_action(step) && step["with"]["command"].text() == "job";
}

bool is_mapping(const yaml::Node& step) {
  return is_own_action(step) && step["with"]["command"].text() == "map";
}

bool is_own_job(std::string_view id, const yaml::Node& job) {
  if (id == kGateJob) return true;
  const std::vector<yaml::Node> steps = steps_of(job);
  const auto does_more = [](const yaml::Node& step) {
    return !is_own_action(step) &&
           !is_one_of(action_of(step),
                      "actions/checkout actions/download-artifact actions/upload-artifact");
  };
  return any(steps, is_own_action) && !any(steps, is_hook) &&
         (id == kPlanJob || id == kCollectJob || !any(steps, does_more));
}

std::string unless_skipped(std::string_view id) {
  return fmt::format("!contains({}, ' {} ')", kSkipOutput, id);
}

}  // namespace whittle::ci::github

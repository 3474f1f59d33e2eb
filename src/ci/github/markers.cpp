#include "ci/github/markers.h"

#include <fmt/core.h>

#include "base/path.h"
#include "ci/github/expression.h"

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
  return action.ends_with(action.starts_with('.') ? kVendoredAction.substr(1) : "/whittle") ||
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

bool checks_out_project(const yaml::Node& step, std::string_view own_name) {
  const std::string own = own_name.empty() ? "this/project" : lower(own_name);
  const Json context{{"github", {{"repository", own}, {kOthers, unknown()}}},
                     {"inputs", Json::object()},
                     {kOthers, unknown()}};
  References ignored;
  const std::string named = interpolate(step["with"]["repository"].text(), context, ignored);
  return action_of(step) == "actions/checkout" && (named.empty() || lower(named) == own);
}

std::string folder_of(const yaml::Node& step) {
  const std::string& path = step["with"]["path"].text();
  return contains(path, "${{") ? path : normal_path(path).value_or(path);
}

std::string idle_legs(std::string_view id) {
  return fmt::format("${{{{ fromJSON({} || '{{}}').{} || fromJSON('[]') }}}}", kIdleOutput, id);
}

yaml::Node own_matrix(const yaml::Node& job) {
  const yaml::Node& strategy = job["strategy"];
  if (strategy.is_scalar()) return strategy;
  const yaml::Node& matrix = strategy["matrix"];
  const auto is_ours = [](const yaml::Node& node) { return contains(node.text(), kIdleOutput); };
  if (is_ours(matrix["exclude"])) return matrix.without("exclude");
  std::vector<yaml::Node> entries = matrix["exclude"].items();
  return std::erase_if(entries, is_ours) == 0 ? matrix
                                              : matrix.with("exclude", yaml::Node::list(entries));
}

std::string unless_skipped(std::string_view id) {
  return fmt::format("!contains({}, ' {} ')", kSkipOutput, id);
}

}  // namespace whittle::ci::github

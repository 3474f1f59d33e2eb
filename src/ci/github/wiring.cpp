#include "ci/github/wiring.h"

#include <fmt/core.h>

namespace whittle::ci::github {

std::string action_of(const yaml::Node& step) {
  const std::string& uses = step["uses"].text();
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
  const auto& steps = job["steps"].items();
  return id == kGateJob || (any(steps, is_own_action) && !any(steps, [](const yaml::Node& step) {
                              return is_hook(step) || !(is_own_action(step) ||
                                                        action_of(step).starts_with("actions/"));
                            }));
}

std::string unless_skipped(std::string_view id) {
  return fmt::format("!contains({}, ' {} ')", kSkipOutput, id);
}

}  // namespace whittle::ci::github

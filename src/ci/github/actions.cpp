#include "ci/github/actions.h"

#include <fmt/core.h>

#include <algorithm>

#include "ci/github/markers.h"

namespace whittle::ci::github {
namespace {

using yaml::Node;

constexpr std::string_view kListedOnly = "*";

Action read_action(const Node& entry) {
  entry.expect_keys("an action", {"role", "reads", "except", "unless", "quiet"});
  const Strings roles{"set-up", "cache", "upload", "download", "coverage", "unknown"};
  const Node& role = entry["role"];
  const auto found =
      role.present() ? std::find(roles.begin(), roles.end(), role.text()) : roles.begin();
  if (found == roles.end())
    role.fail(fmt::format("unknown role '{}'{}", role.text(), suggest(role.text(), roles)));
  return {static_cast<Action::Role>(found - roles.begin()),
          {config::read_patterns(entry["reads"], "reads", PathPattern::glob),
           config::read_patterns(entry["except"], "except", PathPattern::glob)},
          entry["quiet"].as_bool("quiet", false)};
}

}  // namespace

std::optional<Action> known_action(const Node& step, const config::Config& config) {
  const std::string name = action_of(step);
  if (name.empty()) return std::nullopt;
  // A pattern that ends in @ matches no plugin. The `.` of a local action is not an owner.
  const bool listed = config.setup_only.match(name) != nullptr ||
                      (!name.starts_with("./") && config.setup_only.match(name + "@") != nullptr);
  for (const auto& [key, entry] : config.actions.entries()) {
    if (lower(key.text()) != name) continue;
    const bool does_more = any(step["with"].entries(), [&, &entry = entry](auto& input) {
      const auto names_it = [&](auto& each) { return lower(each) == lower(input.key.text()); };
      return any(entry["unless"].as_strings("unless"), names_it) &&
             lower(input.value.text()) != "false";
    });
    return does_more && !listed ? std::nullopt : std::optional(read_action(entry));
  }
  return listed ? std::optional(read_action(config.actions[kListedOnly])) : std::nullopt;
}

}  // namespace whittle::ci::github

#include "ci/buildkite/startup.h"

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/path.h"
#include "ci/buildkite/shell.h"
#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

// `words` stand before the command.
Shell shell_in(const Strings& words) {
  if (words.size() < 2 || !is_one_of(name_of(words.front()), "sh ash bash dash zsh"))
    return Shell::None;
  const auto is_flags = [](const std::string& word) {
    return word.starts_with('-') && !word.starts_with("--");
  };
  if (!any(words, [&](auto& word) { return is_flags(word) && contains(word, "c"); }))
    return Shell::None;
  const bool plain = std::all_of(words.begin() + 1, words.end(), [&](const std::string& word) {
    return is_flags(word) ? word.find_first_not_of("-ceoux") == std::string::npos
                          : is_one_of(word, "errexit nounset pipefail xtrace");
  });
  return plain ? Shell::Plain : Shell::OtherOptions;
}

// The docker plugins put `entrypoint`, then `shell`, before the command. Either replaces their
// default shell, and they refuse a `command` of their own beside the step's.
Shell shell_of_plugin(const Node& settings) {
  const Node& entrypoint = settings["entrypoint"];
  const Node& shell = settings["shell"];
  if (settings["command"].has_value() || entrypoint.is_list()) return Shell::None;
  if (!entrypoint.present() && !shell.has_value()) return Shell::Plain;
  Strings words;
  if (!entrypoint.text().empty()) words.push_back(entrypoint.text());
  for (const Node& word : shell.items()) words.push_back(word.text());
  return shell_in(words);
}

bool is_off(const Node& setting) {
  return setting.text().empty() || is_one_of(lower(setting.text()), "false 0");
}

bool leaves_files_out(const Node& git_flags) {
  std::string text;
  add_texts(git_flags, text);
  return contains(text, "--sparse") || contains(text, "--no-checkout");
}

// The `checkout` of a step, or of a plugin such as Kubernetes's.
bool is_whole(const Node& checkout) {
  return is_off(checkout["skip"]) && !checkout["sparse"].has_value() && !leaves_files_out(checkout);
}

constexpr const char* kSkipCheckout = "BUILDKITE_SKIP_CHECKOUT";
constexpr const char* kSparsePaths = "BUILDKITE_GIT_SPARSE_CHECKOUT_PATHS";
constexpr const char* kCloneFlags = "BUILDKITE_GIT_CLONE_FLAGS";
// These give a job other files than the build's, or none.
constexpr std::array kCheckedOut{"BUILDKITE_REPO", "BUILDKITE_COMMIT", "BUILDKITE_REFSPEC"};

}  // namespace

Shell shell_of(const Node& step, const Node& root) {
  Shell shell = Shell::Plain;
  const Node env = root["env"].overlaid(step["env"]);
  for (const auto& [name, value] : env.entries()) {
    const std::string& variable = name.text();
    if (variable == "BUILDKITE_SHELL") {
      const auto words = split(value.text(), " \"'");
      shell = std::max(shell, shell_in({words.begin(), words.end()}));
    }
    // The agent gives a plugin its settings in these.
    if (variable.starts_with("BUILDKITE_PLUGIN_") &&
        (contains(variable, "_SHELL") || contains(variable, "_ENTRYPOINT")))
      return Shell::None;
  }
  for (const auto& [source, settings] : plugins_of(step))
    shell = std::max(shell, shell_of_plugin(settings));
  return shell;
}

bool has_whole_checkout(const Node& step, const Node& root) {
  const Node env = root["env"].overlaid(step["env"]);
  const Node checkout = root["checkout"].overlaid(step["checkout"]);
  return is_whole(checkout) && (checkout["skip"].has_value() || is_off(env[kSkipCheckout])) &&
         env[kSparsePaths].text().empty() && !leaves_files_out(env[kCloneFlags]) &&
         !any(kCheckedOut, [&](const char* name) { return env[name].present(); }) &&
         !any(plugins_of(step), [](const yaml::Entry& plugin) {
           return plugin_name(plugin.key.text()).ends_with("checkout") ||
                  !is_whole(plugin.value["checkout"]);
         });
}

Node like_this_job(Node step, const Node& root) {
  // A pipeline whose steps each name a queue may have no agent in the default one.
  const std::string queue = environment("BUILDKITE_AGENT_META_DATA_QUEUE");
  if (!queue.empty() && !root["agents"].has_value())
    step = step.with("agents", Node::map().with("queue", Node::string(inert(queue))));
  if (has_whole_checkout(step, root)) return step;

  // The root's `skip` yields only to the step's, and all its other settings to the step's `env`.
  const Node& checkout = root["checkout"];
  if (checkout["skip"].has_value())
    step = step.with("checkout", Node::map().with("skip", Node::boolean(false)));
  const auto set = [&](const char* name, const std::string& value) {
    step = with_variable(step, name, inert(value));
  };
  if (root["env"][kSkipCheckout].present()) set(kSkipCheckout, "false");
  if (checkout["sparse"].has_value() || root["env"][kSparsePaths].present()) set(kSparsePaths, "");
  if (leaves_files_out(checkout) || leaves_files_out(root["env"][kCloneFlags]))
    set(kCloneFlags, "-v");  // the agent's default
  for (const char* name : kCheckedOut) {
    if (root["env"][name].present()) set(name, environment(name));
  }
  return step;
}

}  // namespace whittle::ci::buildkite

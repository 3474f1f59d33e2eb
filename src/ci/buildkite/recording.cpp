#include "ci/buildkite/recording.h"

#include <fmt/core.h>

#include "ci/buildkite/shell.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

constexpr const char* kFolder = ".whittle-recordings";

// After the command, unrecorded, and without ever failing the build.
std::string map_command(const Step& step) {
  if (step.options.map.empty()) return "";
  std::string command =
      fmt::format(" || exit\nwhittle map --out {}/{}.map.json.gz", kFolder, slug(step.key));
  if (!step.target.empty()) command += " --target " + step.target;
  for (const std::string& folder : step.options.map)
    command += " --build-dir " + shell_word(folder);
  return command + " || echo 'whittle: made no map' >&2";
}

}  // namespace

std::string recorded_command(const Step& step, const std::string& script,
                             const RecordOptions& options, const std::string& shard) {
  if (script.empty() || (!step.options.record && step.options.map.empty())) return script;
  const std::string recorder = fmt::format(
      "if command -v whittle-record >/dev/null; then set -- whittle-record --step {} --variant "
      "{}{} --out {} -- \"$$@\"; fi\n",
      shell_word(step.key), shell_word(options.variant), shard.empty() ? "" : " --shard " + shard,
      kFolder);
  return fmt::format("set -- bash -ec {}\n{}\"$$@\"{}", shell_text(script),
                     step.options.record ? recorder : "", map_command(step));
}

Node with_plugin(const Node& attributes, const Node& plugin) {
  if (!plugin.present()) return attributes;
  std::vector<Node> plugins{plugin};
  const Node& own = attributes["plugins"];
  plugins.insert(plugins.end(), own.items().begin(), own.items().end());
  for (const auto& [name, settings] : own.entries())
    plugins.push_back(Node::map().with(name.text(), settings));
  return attributes.with("plugins", Node::list(plugins));
}

Node uploading_recordings(const Node& attributes, const RecordOptions& options) {
  std::vector<Node> paths = attributes["artifact_paths"].as_scalars("artifact_paths");
  paths.push_back(Node::string(std::string(kFolder) + "/*"));
  return with_plugin(attributes.with("artifact_paths", Node::list(paths)), options.plugin);
}

Node recorded_step(const Step& step, const Node& attributes, const RecordOptions& options) {
  const std::string command = recorded_command(step, step.work.command, options);
  // A signature covers the command.
  if (command == step.work.command || attributes["signature"].present()) return attributes;
  return uploading_recordings(
      attributes.without("commands").without("script").with("command", Node::string(command)),
      options);
}

std::vector<Node> collecting_steps(const RecordOptions& options) {
  const std::string ref = options.store.starts_with("git:") ? options.store.substr(4) : "";
  std::string collect = "whittle collect --evidence " + shell_word(options.store);
  for (const std::string& flag : options.collect_flags) collect += " " + shell_word(flag);
  Strings lines{
      fmt::format("mkdir -p {0} && buildkite-agent artifact download '{0}/*' . || true", kFolder)};
  if (ref.empty()) {
    lines.push_back(fmt::format("{} {}", collect, kFolder));
  } else {
    // The lease fails if another build published meanwhile, whose evidence the next round builds
    // on.
    lines.push_back(fmt::format(
        "for attempt in 1 2 3; do\n"
        "  git update-ref -d {0}; git fetch -q origin {1} || true\n"
        "  seen=$(git rev-parse -q --verify {0} || true)\n"
        "  {2} {3} || exit 1\n"
        "  if git push -q --force-with-lease={0}:\"$$seen\" origin {0}; then exit 0; fi\n"
        "done\nexit 1",
        shell_word(ref), shell_word(fmt::format("+{0}:{0}", ref)), collect, kFolder));
  }
  return {Node::map().with("wait", Node::null({})).with("continue_on_failure", Node::boolean(true)),
          with_plugin(Node::map()
                          .with("label", Node::string("Collect evidence"))
                          .with("key", Node::string("whittle-collect"))
                          .with("command", Node::string(join(lines, "\n")))
                          .with("soft_fail", Node::boolean(true)),
                      options.plugin)};
}

}  // namespace whittle::ci::buildkite

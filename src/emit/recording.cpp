#include "emit/recording.h"

#include <fmt/core.h>

#include "base/shell_words.h"

namespace whittle::emit {
namespace {

using yaml::Node;

constexpr const char* kFolder = ".whittle-recordings";

// Upload would expand a `$` in it.
std::string word(std::string_view text) { return replace_all(shell_quoted(text), "$", "$$"); }

Node yes() { return Node::scalar("true", true, {}); }

}  // namespace

std::string recorded_command(const pipeline::Step& step, const std::string& script,
                             const RecordOptions& options, const std::string& shard) {
  if (!step.options.record || script.empty()) return script;
  // Upload fills variables into the script, so no quoting of ours would survive a value with a
  // quote.
  const std::string end = fmt::format("WHITTLE_{:x}", stable_hash(script));
  return fmt::format(
      "set -- bash -ec \"$(cat <<'{0}'\n{1}\n{0}\n)\"\n"
      "if command -v whittle-record >/dev/null; then set -- whittle-record --step {2} --variant "
      "{3}{4} --out {5} -- \"$$@\"; fi\n"
      "\"$$@\"",
      end, script, word(step.key), word(options.variant), shard.empty() ? "" : " --shard " + shard,
      kFolder);
}

Node recorded_step(const pipeline::Step& step, Node attributes, const RecordOptions& options) {
  // A signature covers the command.
  if (!step.options.record || step.command.empty() || attributes["signature"].present())
    return attributes;
  const std::string pattern = std::string(kFolder) + "/*";
  const Node& own = attributes["artifact_paths"];
  std::vector<Node> paths = own.as_scalars("artifact_paths");
  paths.push_back(Node::string(pattern));
  return attributes.without("commands")
      .without("script")
      .with("command", Node::string(recorded_command(step, step.command, options)))
      .with("artifact_paths", Node::list(paths));
}

std::vector<Node> collecting_steps(const RecordOptions& options) {
  const std::string ref = options.store.starts_with("git:") ? options.store.substr(4) : "";
  std::string collect = "whittle collect --evidence " + word(options.store);
  for (const std::string& flag : options.collect_flags) collect += " " + word(flag);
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
        word(ref), word(fmt::format("+{0}:{0}", ref)), collect, kFolder));
  }
  return {Node::map().with("wait", Node::null({})).with("continue_on_failure", yes()),
          Node::map()
              .with("label", Node::string("Collect evidence"))
              .with("key", Node::string("whittle-collect"))
              .with("command", Node::string(join(lines, "\n")))
              .with("soft_fail", yes())};
}

}  // namespace whittle::emit

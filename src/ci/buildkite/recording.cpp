#include "ci/buildkite/recording.h"

#include <fmt/core.h>

#include "ci/buildkite/containers.h"
#include "ci/buildkite/environment.h"
#include "ci/buildkite/shell.h"
#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

constexpr const char* kFolder = ".whittle-recordings";
constexpr const char* kPlainRun = "\"$$@\" || whittle_job=$$?";

// How a job's command reaches whittle.
struct Place {
  Place(const Step& step, const RecordOptions& options)
      : inside(options.plugin.present() && runs_in_container(step.attributes)) {
    if (!inside) return;
    tools = kToolsInside;
    folder = kRecordingsInside;
    commit = " --commit " + shell_word(options.commit);
    preamble = fmt::format("export WHITTLE_COMMIT={1}; [ ! -f {0}/env ] || . {0}/env\n", kJobInside,
                           shell_word(options.commit));
  }

  bool inside;  // a container, which has no agent and may have no .git
  std::string tools;
  std::string folder = kFolder;
  std::string commit;
  std::string preamble;
};

// Unrecorded, after a command that passed.
std::string map_command(const Step& step, const Place& place) {
  if (step.options.map.empty()) return "";
  std::string command = fmt::format("{}whittle map --out {}/{}.map.json.gz{}", place.tools,
                                    place.folder, slug(step.key), place.commit);
  if (!step.target.empty()) command += " --target " + step.target;
  for (const std::string& folder : step.options.map)
    command += " --build-dir " + shell_word(folder);
  return fmt::format(
      "[ \"$$whittle_job\" != 0 ] || {{ mkdir -p {} && {}; }} || echo 'whittle: made no map' >&2\n",
      place.folder, command);
}

// Leaves in "$@" what runs `script` as the agent would have: in the shell that runs this text, with
// its options, and as a program if it only names a file. The docker plugins do not do the last.
std::string as_the_agent_runs(const Step& step, const std::string& script) {
  std::string text = "set -- " + shell_text(script) + "\n";
  if (!contains(trim(script), "\n") && !runs_in_container(step.attributes))
    text += R"(if [ -f "./$$1" ]; then chmod +x "./$$1" || true; set -- "./$$1"; fi)"
            "\n";
  return text + R"(set -- -c "$$1"
case $$(set +o) in *'-o pipefail'*) set -- -o pipefail "$$@" ;; esac
for whittle_flag in e u; do case $$- in *$$whittle_flag*) set -- "-$$whittle_flag" "$$@" ;; esac; done
set -- "$${BASH:-$${ZSH_NAME:-sh}}" "$$@"
)";
}

// Runs "$@" through `whittle run`. With no decision to be had, that runs every test.
std::string leaving_tests_out(const Step& step, const std::string& flags,
                              const RecordOptions& options) {
  const Place place(step, options);
  const auto run = [&](std::string_view decision) {
    return fmt::format("  {}whittle run --step {} --target '' --decision \"{}\"{} -- {}\n",
                       place.tools, shell_word(step.key), decision, flags, kPlainRun);
  };
  if (place.inside) return run(std::string(kJobInside) + "/whittle-decision.json");
  if (!options.on_agent) return run("$${RUNNER_TEMP:-}/whittle-plan/decision.json");
  const std::string again =
      "  { buildkite-agent artifact download whittle-again.json \"$$whittle_plan\" &&\n"
      "    mv \"$$whittle_plan/whittle-again.json\" \"$$whittle_plan/whittle-decision.json\"; } "
      "||\n";
  return "  whittle_plan=$$(mktemp -d)\n" + (options.decided_again ? again : "") +
         "  buildkite-agent artifact download whittle-decision.json \"$$whittle_plan\" || true\n" +
         run("$$whittle_plan/whittle-decision.json") + "  rm -rf \"$$whittle_plan\"\n";
}

// A plugin may run the command where there is no agent.
bool uploads_by_itself(const Node& attributes) { return !attributes["plugins"].has_value(); }

}  // namespace

bool is_recorded(const Step& step) {
  return step.wrappable && (step.options.record || !step.options.map.empty());
}

std::string in_another_shell(const Step& step) {
  return as_the_agent_runs(step, step.work.command) + "\"$$@\"";
}

std::string recorded_command(const Step& step, const std::string& script,
                             const RecordOptions& options, const Wrapping& wrapping) {
  if (!is_recorded(step)) return script;
  std::string text = as_the_agent_runs(step, script);
  const std::string run = kPlainRun;
  const Place place(step, options);
  text += place.preamble + "whittle_job=0\n";
  if (step.options.record) {
    const std::string key = shell_word(step.key);
    std::string inspect = place.tools + "whittle inspect --step " + key;
    for (const std::string& flag : options.project_flags) inspect += " " + shell_word(flag);
    const std::string flags = " --variant " + shell_word(options.variant) +
                              (wrapping.shard.empty() ? "" : " --shard " + wrapping.shard) +
                              (step.records_tests ? " --tests" : "");
    text += fmt::format(
        "if {5}{0} --version >/dev/null 2>&1; then\n{1}"
        "  if {5}whittle --version >/dev/null 2>&1; then {2} {3} || true; fi\n"
        "else\n"
        "  echo 'whittle: running unrecorded: no {0} on the PATH runs here' >&2\n"
        "  {4}\nfi\n",
        step.leaves_tests_out ? "whittle" : "whittle-record",
        step.leaves_tests_out
            ? leaving_tests_out(step, flags + " --record " + place.folder, options)
            : fmt::format("  {}whittle-record --step {}{} --out {} -- {}\n", place.tools, key,
                          flags, place.folder, run),
        inspect, place.folder, run, place.tools);
  } else {
    text += run + "\n";
  }
  return text + map_command(step, place) + wrapping.then + "exit $$whittle_job";
}

std::string selected_command(const Step& step, const RecordOptions& options) {
  const Place place(step, options);
  return fmt::format(
      "{}{}whittle_job=0\nif {}whittle --version >/dev/null 2>&1; then\n{}else\n"
      "  echo 'whittle: running every test: no whittle on the PATH runs here' >&2\n"
      "  {}\nfi\nexit $$whittle_job",
      as_the_agent_runs(step, step.work.command), place.preamble, place.tools,
      leaving_tests_out(step, "", options), kPlainRun);
}

Node with_command(const Node& attributes, const std::string& command) {
  return attributes.without("commands").without("script").with("command", Node::string(command));
}

std::string upload_command(const Node& attributes, const RecordOptions& options) {
  if (!options.on_agent || !uploads_by_itself(attributes)) return "";
  return fmt::format(
      "[ ! -d {0} ] || buildkite-agent artifact upload '{0}/*' || echo 'whittle: the recording was "
      "not uploaded' >&2\n",
      kFolder);
}

Node with_plugin(const Node& attributes, const Node& plugin) {
  if (!plugin.present() || any(plugins_of(attributes), is_own_plugin)) return attributes;
  std::vector<Node> plugins{plugin};
  const Node& own = attributes["plugins"];
  plugins.insert(plugins.end(), own.items().begin(), own.items().end());
  for (const auto& [name, settings] : own.entries())
    plugins.push_back(Node::map().with(name.text(), settings));
  return attributes.with("plugins", Node::list(plugins));
}

Node with_tools(const Node& attributes, const RecordOptions& options) {
  const bool inside = options.plugin.present() && runs_in_container(attributes);
  return with_plugin(inside ? with_mounts(attributes) : attributes, options.plugin);
}

Node uploading_recordings(const Node& attributes, const RecordOptions& options) {
  if (uploads_by_itself(attributes)) return with_plugin(attributes, options.plugin);
  if (options.plugin.present() && plugin_uploads())
    return with_tools(with_variable(attributes, "WHITTLE_UPLOAD", "true"), options);
  std::vector<Node> paths = attributes["artifact_paths"].as_scalars("artifact_paths");
  paths.push_back(Node::string(std::string(kFolder) + "/*"));
  return with_tools(attributes.with("artifact_paths", Node::list(paths)), options);
}

Node recorded_step(const Step& step, const Node& attributes, const RecordOptions& options) {
  if (!is_recorded(step)) return attributes;
  const std::string command = recorded_command(step, step.work.command, options,
                                               {.then = upload_command(attributes, options)});
  return uploading_recordings(with_command(attributes, command), options);
}

Node collecting_step(const RecordOptions& options) {
  const std::string ref = options.store.starts_with("git:") ? options.store.substr(4) : "";
  std::string collect =
      "whittle collect --save-misses \"$$misses\" --evidence " + shell_word(options.store);
  for (const std::string& flag : options.project_flags) collect += " " + shell_word(flag);
  Strings lines{
      "misses=$(mktemp)",
      "trap '[ ! -s \"$$misses\" ] || buildkite-agent annotate --context whittle-misses --style "
      "error "
      "< \"$$misses\"; rm -f \"$$misses\"' EXIT",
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
  return with_plugin(Node::map()
                         .with("label", Node::string("Collect evidence"))
                         .with("key", Node::string("whittle-collect"))
                         .with("command", Node::string(join(lines, "\n")))
                         .with("soft_fail", Node::boolean(true)),
                     options.plugin);
}

Node scoring_step(const Node& plugin) {
  return with_plugin(Node::map()
                         .with("label", Node::string("Score whittle"))
                         .with("key", Node::string("whittle-score"))
                         .with("command", Node::string("whittle-buildkite score"))
                         .with("soft_fail", Node::boolean(true)),
                     plugin);
}

}  // namespace whittle::ci::buildkite

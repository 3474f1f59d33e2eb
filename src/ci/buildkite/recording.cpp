#include "ci/buildkite/recording.h"

#include <fmt/core.h>

#include "ci/buildkite/containers.h"
#include "ci/buildkite/environment.h"
#include "ci/buildkite/shell.h"
#include "ci/buildkite/written.h"
#include "ci/job_script.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

constexpr const char* kFolder = ".whittle-recordings";

// A container has no agent, and may have no .git.
WrappedJob job_for(const Step& step, const RecordOptions& options, bool leaves_tests_out) {
  WrappedJob job{.key = step.key, .target = step.target, .folder = kFolder};
  if (options.plugin.present() && runs_in_container(step.attributes)) {
    job.tools = kToolsInside;
    job.folder = kRecordingsInside;
    job.commit = options.commit;
    job.first = fmt::format("export WHITTLE_COMMIT={1}; [ ! -f {0}/env ] || . {0}/env\n",
                            kJobInside, shell_quoted(options.commit));
    job.decision = {std::string(kJobInside) + "/whittle-decision.json"};
  } else if (options.on_agent) {
    const std::string again =
        "  { buildkite-agent artifact download whittle-again.json \"$whittle_plan\" &&\n"
        "    mv \"$whittle_plan/whittle-again.json\" \"$whittle_plan/whittle-decision.json\"; } "
        "||\n";
    job.decision = {
        "$whittle_plan/whittle-decision.json",
        "  whittle_plan=$(mktemp -d)\n" + (options.decided_again ? again : "") +
            "  buildkite-agent artifact download whittle-decision.json \"$whittle_plan\" || true\n",
        "  rm -rf \"$whittle_plan\"\n"};
  } else {
    job.decision = {"${RUNNER_TEMP:-}/whittle-plan/decision.json"};
  }
  if (options.for_later_pushes && options.on_agent) {
    job.decision->has_attempts_beside = true;
    if (!job.decision->fetch.empty())
      job.decision->fetch +=
          "  [ \"${BUILDKITE_RETRY_COUNT:-0}\" = 0 ] || buildkite-agent artifact download "
          "'.whittle-recordings/*' \"$whittle_plan\" --include-retried-jobs --step "
          "\"${BUILDKITE_STEP_KEY:-${BUILDKITE_LABEL:-}}\" || true\n";
  }
  if (!leaves_tests_out) job.decision.reset();
  return job;
}

// `then` finds in "$@" what runs `script` as the agent would have. That runs a file that is only
// named as a program, which the docker plugins do not.
std::string with_script(const Step& step, const std::string& script, const std::string& then) {
  const bool may_name_file = !contains(trim(script), "\n") && !runs_in_container(step.attributes);
  return "set -- " + shell_text(script) + "\n" +
         replace_all(in_the_same_shell(may_name_file) + then, "$", "$$");
}

// A plugin may run the command where there is no agent.
bool uploads_by_itself(const Node& attributes) { return !attributes["plugins"].has_value(); }

}  // namespace

bool is_recorded(const Step& step) {
  return step.wrappable && (step.options.record || !step.options.map.empty());
}

std::string in_another_shell(const Step& step) {
  return with_script(step, step.work.command, "\"$@\"");
}

std::string recorded_command(const Step& step, const std::string& script,
                             const RecordOptions& options, const Wrapping& wrapping) {
  if (!is_recorded(step)) return script;
  WrappedJob job = job_for(step, options, step.leaves_tests_out && step.options.record);
  if (step.options.record)
    job.recording = {options.variant, wrapping.shard, step.records_tests, options.checkers,
                     options.project_flags};
  job.build_folders = step.options.map;
  job.last = wrapping.then;
  return with_script(step, script, job_script(job));
}

std::string selected_command(const Step& step, const RecordOptions& options) {
  return with_script(step, step.work.command, job_script(job_for(step, options, true)));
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
      fmt::format("mkdir -p {0} && buildkite-agent artifact download '{0}/*' . "
                  "--include-retried-jobs || true",
                  kFolder)};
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

#include "ci/buildkite/not_recorded.h"

#include <algorithm>

#include "base/shell_words.h"
#include "ci/buildkite/matrix.h"
#include "ci/buildkite/written.h"
#include "ci/systems.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;
using NotRecorded = pipeline::Work::NotRecorded;

// A pod's one container runs the step's command, through the agent. Any other, and one that has a
// command of its own, may run the project's code beside it.
bool pod_runs_more(const Node& settings) {
  return settings["sidecars"].has_value() ||
         any(std::array{"podSpec", "podSpecPatch"}, [&](const char* key) {
           const auto& containers = settings[key]["containers"].items();
           return settings[key]["initContainers"].has_value() ||
                  std::ranges::count_if(containers,
                                        [](const Node& container) {
                                          return !is_one_of(container["name"].text(),
                                                            "agent checkout");
                                        }) > 1 ||
                  any(containers, [](const Node& container) {
                    return container.first_of({"command", "args", "lifecycle"}).has_value() ||
                           any(container["env"].items(), [](const Node& variable) {
                             return is_one_of(variable["name"].text(),
                                              "BUILDKITE_SHELL BUILDKITE_COMMAND");
                           });
                  });
         });
}

void note_plugins(Step& step, const config::Config& config) {
  std::string settings;
  for (const auto& [source, own] : plugins_of(step.attributes)) {
    const std::string name = plugin_name(source.text());
    if (config.setup_only.match(name) == nullptr && (name != "kubernetes" || pod_runs_more(own))) {
      step.work.unseen = NotRecorded::Plugin;
      step.work.unseen_name = name;
      continue;
    }
    for (const auto& [key, value] : own.entries()) {
      // These name no file, or only what the recorded command goes on to read.
      if (!is_one_of(key.text(), "image workdir volumes command run shell"))
        add_texts(value, settings);
    }
  }
  if (!settings.empty())
    step.paths.set_up_with = pipeline::Mentions(settings, "", config.dialect.workspace);
}

// `record --step` stands for the whole job, so it must be the whole job.
bool records_only_a_part(const Step& step, const Node& root) {
  std::string_view script = step.work.command;
  if (!contains(script, "whittle")) return false;
  if (!step.folder.empty()) script.remove_prefix(script.find('\n') + 1);
  const auto words = split(script, " \t\n\\;&|()\"'=");
  const bool run_records =
      has(words, "--record") || has(words, "WHITTLE_RECORD_TO") ||
      root["env"].overlaid(step.attributes["env"])["WHITTLE_RECORD_TO"].present();
  size_t calls = 0;
  size_t first = 0;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string_view program = words[i].substr(words[i].rfind('/') + 1);
    if (program == "whittle-record" ||
        (program == "whittle" &&
         (words[i + 1] == "record" || (words[i + 1] == "run" && run_records)))) {
      if (calls++ == 0) first = i;
    }
  }
  // Only assignments may stand before it, or else a wrapper runs unseen.
  const auto before = split(
      script.substr(0, calls == 0 ? 0 : static_cast<size_t>(words[first].data() - script.data())),
      " \t\n\\");
  return calls > 0 && (calls > 1 || !is_one_command(script) ||
                       !std::all_of(before.begin(), before.end(), [](auto word) {
                         return contains(word, "=") || word == "exec";
                       }));
}

void find_event_variable(Step& step, const Node& root, const config::Config& config) {
  if (step.options.same_on_main) return;
  std::string text = step.work.command + "\n";
  add_texts(step.attributes["env"], text);
  add_texts(root["env"], text);
  if (const std::string_view name = config.event_variable_in(text); !name.empty()) {
    step.work.unseen = NotRecorded::EventValue;
    step.work.unseen_name = name;
  }
}

void find_systems(Step& step, const Node& root) {
  std::string names;
  const Node agents =
      agents_as_map(root["agents"]).overlaid(agents_as_map(step.attributes["agents"]));
  for (const auto& [tag, value] : agents.entries()) {
    if (value.text() != "false")
      names.append(tag.text()).append(" ").append(value.text()).append("\n");
  }
  add_texts(step.runs_on, names);
  if (!contains(names, "{{")) return add_systems(names, step.work.systems);
  for (const Job& job : expand_jobs(step.attributes))
    add_systems(job.expand(names), step.work.systems);
}

}  // namespace

void find_unseen(Step& step, const Node& root, const config::Config& config) {
  find_event_variable(step, root, config);
  if (records_only_a_part(step, root)) step.work.unseen = NotRecorded::OtherCommands;
  note_plugins(step, config);
  find_systems(step, root);
}

}  // namespace whittle::ci::buildkite

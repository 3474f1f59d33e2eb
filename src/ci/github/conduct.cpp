#include "ci/github/conduct.h"

#include "base/path.h"
#include "base/shell_words.h"
#include "base/yaml/write.h"
#include "ci/github/strategy.h"
#include "ci/github/triggers.h"
#include "ci/github/wiring.h"
#include "ci/systems.h"

namespace whittle::ci::github {
namespace {

using yaml::Node;
using Unseen = pipeline::Work::Unseen;

constexpr size_t kDeepestAction = 10;
// Actions that set a tool up read these without being told to.
constexpr std::string_view kToolVersions =
    ".python-version .python-versions .tool-versions .nvmrc .node-version .ruby-version "
    ".java-version .condarc rust-toolchain rust-toolchain.toml uv.toml pixi.toml mise.toml go.mod "
    "global.json Gemfile package.json\n";

// Of the `github` context, and of the variables named after it: these do not tell the event.
constexpr std::string_view kSteady =
    "workspace token sha run_id run_number run_attempt repository repository_owner server_url "
    "api_url graphql_url workflow job action actions action_path env path output step_summary";

// Other actions run again after the job, and may fail or save a cache if no step has run.
bool ends_quietly(const Node& step) {
  const std::string action = action_of(step);
  return action.starts_with("./") ||
         (is_one_of(action, "actions/checkout actions/setup-python actions/download-artifact") &&
          !step["with"]["cache"].present());
}

// Whether a value can differ between main's run of a job and a pull request's.
Unseen weight_of(const std::string& reference) {
  const auto parts = split(reference, ".");
  if (is_one_of(parts[0], "runner secrets env strategy job matrix inputs")) return Unseen::Nothing;
  if (is_one_of(parts[0], "steps needs vars")) return Unseen::RunTimeValue;
  const bool steady =
      parts[0] == "github" && parts.size() > 1 &&
      (is_one_of(parts[1], kSteady) || reference.starts_with("github.event.repository."));
  return steady ? Unseen::Nothing : Unseen::EventValue;
}

class ConductReader {
 public:
  ConductReader(const Leg& leg, Reading& reading, pipeline::Step& step)
      : leg_(leg), reading_(reading), step_(step), context_(leg.context) {}

  Hooking run() {
    const Node& job = leg_.job;
    weigh(leg_.from_caller);
    find_system();
    for (const Node& node :
         {leg_.workflow["env"], job["env"], job["container"], job["services"], defaults()})
      note_settings(node);
    const auto& steps = job["steps"].items();
    hooked_ = any(steps, is_hook);
    for (size_t i = 0; i < steps.size(); ++i) {
      if (is_work(steps[i]) && !is_off_in_proposals(steps[i]["if"])) last_work_ = i;
    }
    for (; at_ < steps.size(); ++at_) read_step(steps[at_], 0);
    References ignored;
    step_.work.soft_fail = evaluate(job["continue-on-error"], context_, ignored) == true;
    step_.paths.named = pipeline::Mentions(step_.work.command, "", "");
    step_.paths.also_named = pipeline::Mentions(settings_, "", "");
    step_.paths.set_up_with = pipeline::Mentions(set_up_, "", "");
    for (const std::string& pattern : hashed_) step_.paths.set_up_with.add_pattern(pattern);
    return hooking_;
  }

 private:
  Node defaults() const {
    return leg_.workflow["defaults"]["run"].overlaid(leg_.job["defaults"]["run"]);
  }

  // The gravest stands.
  void unseen(Unseen kind, const std::string& what) {
    pipeline::Work& work = step_.work;
    if (kind == Unseen::Nothing || (kind == Unseen::EventValue && leg_.same_on_main) ||
        (work.unseen != Unseen::Nothing && work.unseen != Unseen::RunTimeValue))
      return;
    work.unseen = kind;
    work.unseen_name = what;
  }

  void weigh(const References& references) {
    for (const std::string& name : references.contexts) {
      // A workflow's own inputs come with the event.
      const bool of_event = name.starts_with("inputs") && !context_.contains("inputs");
      unseen(of_event ? Unseen::EventValue : weight_of(name), name);
    }
    note_files(references);
  }

  void note_files(const References& references) {
    for (const std::string& pattern : references.files) {
      for (const std::string_view line : lines_of(pattern)) {
        if (!line.starts_with('!')) hashed_.emplace(trim(line));
      }
    }
  }

  void find_system() {
    References references;
    const Json runner = evaluate(leg_.job["runs-on"], context_, references);
    weigh(references);
    if (!is_known(runner)) return unseen(Unseen::RunTimeValue, "runs-on");
    const std::string names = leg_name(runner);
    std::set<std::string>& systems = step_.work.systems;
    add_systems(names, systems);
    const char* os = systems.contains("windows") ? "Windows"
                     : systems.contains("macos") ? "macOS"
                     : contains(lower(names), "ubuntu") || contains(lower(names), "linux")
                         ? "Linux"
                         : nullptr;
    if (os != nullptr) context_["runner"] = {{"os", os}, {kOthers, unknown()}};
  }

  // Its scalars, a line each.
  std::string text_of(const Node& node, References& references) const {
    std::string text = interpolate(node.text(), context_, references) + "\n";
    for (const Node& item : node.items()) text += text_of(item, references);
    for (const auto& [key, value] : node.entries()) text += text_of(value, references);
    return text;
  }

  void note_settings(const Node& node) {
    References references;
    settings_ += text_of(node, references);
    weigh(references);
    if (node["BASH_ENV"].present()) unhooked("a BASH_ENV of its own");
  }

  void unhooked(const std::string& what) {
    if (hooked_) unseen(Unseen::Steps, what);
  }

  bool only_sets_up(const Node& step) const {
    const PathSet& listed = reading_.config.setup_only;
    const std::string action = action_of(step);
    // The `.` of a local action is not an owner.
    return is_own_action(step) || listed.match(action) != nullptr ||
           (!action.starts_with("./") && listed.match(action + "@") != nullptr);
  }

  bool is_work(const Node& step) const { return !step["uses"].present() || !only_sets_up(step); }

  void read_step(const Node& step, size_t depth) {
    step.expect_map("a step");
    References references;
    const auto starts = holds(step["if"], context_, references);
    if (starts == false) return;
    const std::string action = action_of(step);
    // After the job's work, a step for main alone is no part of what a pull request runs.
    if (at_ > last_work_ && is_off_in_proposals(step["if"])) return;
    if (is_hook(step)) watching_ = true;
    if (!action.empty() && !is_own_action(step) && (scripted_ || !ends_quietly(step)))
      hooking_.only_scripts = false;
    if (!is_work(step)) return read_set_up(step, action, references);
    text_of(step["continue-on-error"], references);
    text_of(step["timeout-minutes"], references);
    weigh(references);
    note_settings(step["env"]);
    if (action.empty()) {
      hooking_.scripts += watching_ && depth == 0 && starts && !step["if"].present() ? 1 : 0;
      return read_script(step, depth == 0 ? defaults().overlaid(step) : step);
    }
    note_settings(step["with"]);
    if (!action.starts_with("./") || depth == kDeepestAction) return unseen(Unseen::Plugin, action);
    read_local_action(step, depth);
  }

  void read_set_up(const Node& step, const std::string& action, References& references) {
    const Node& with = step["with"];
    if (is_own_action(step)) return;
    if (action == "actions/checkout") {
      checked_out_ = true;
      return;
    }
    set_up_ += text_of(with, references);
    // A cache's key and an upload's name change nothing that the job does.
    const bool shapes_job =
        at_ <= last_work_ && !contains(action, "cache") && !contains(action, "upload");
    shapes_job ? weigh(references) : note_files(references);
    if (contains(action, "setup")) set_up_ += kToolVersions;
    if (contains(action, "download-artifact") &&
        (with["run-id"].present() || !leg_.job["needs"].present()))
      step_.order.unknown_producer = true;
    // The report would be of the selected tests alone.
    if (contains(action, "codecov") || contains(action, "coveralls")) step_.options.tests = false;
  }

  void read_script(const Node& step, const Node& settings) {
    References references;
    const std::string script = interpolate(step["run"].text(), context_, references);
    const std::string folder =
        interpolate(settings["working-directory"].text(), context_, references);
    const std::string shell = interpolate(settings["shell"].text(), context_, references);
    weigh(references);
    // The runner cannot start even a skipped step in a folder that an earlier one would have made.
    if (const std::string path = clamped_path(folder); !path.empty() && !reading_.tree.exists(path))
      hooking_.only_scripts = false;
    if (!folder.empty()) step_.work.command += "cd " + shell_quoted(folder) + "\n";
    step_.work.command += script + "\n";
    for (const std::string_view word : split(script, " \t\n\"'${}()[]=:/#%-;,.")) {
      if (word.starts_with("GITHUB_") && !is_one_of(lower(word.substr(7)), kSteady))
        unseen(Unseen::EventValue, std::string(word));
    }
    const auto program = split(shell, " ");
    if (!program.empty() && program[0] != "sh" && name_of(program[0]) != "bash")
      unhooked("its steps in " + std::string(program[0]));
    if (contains(script, "BASH_ENV")) unhooked("a BASH_ENV of its own");
    if (checked_out_ && !watching_) unhooked("its steps before whittle's action");
    scripted_ = scripted_ || checked_out_;
  }

  void read_local_action(const Node& step, size_t depth) {
    const std::string folder = clamped_path(step["uses"].text());
    Node action;
    for (const char* name : {"action.yaml", "action.yml"}) {
      if (Node found = reading_.parse_file(join_path(folder, name)); found.present())
        action = std::move(found);
    }
    step_.definition = combine(step_.definition, yaml::digest(action));
    if (action["runs"]["using"].text() != "composite") unseen(Unseen::Plugin, step["uses"].text());
    // An action at the root has the whole repository for its folder.
    if (!folder.empty())
      step_.definition = combine(step_.definition, reading_.digest_folder(folder));
    const Json outer = context_;
    References references;
    Json inputs = Json::object();
    const auto set = [&](const Node& name, const Node& text) {
      const Json value = evaluate(text, outer, references);
      inputs[name.text()] = is_known(value) ? Json(as_text(value)) : unknown();
    };
    // The runner also passes on those that the action does not declare.
    for (const auto& [name, given] : step["with"].entries()) set(name, given);
    for (const auto& [name, input] : action["inputs"].entries()) {
      if (!step["with"][name.text()].present()) set(name, input["default"]);
    }
    weigh(references);
    context_["inputs"] = std::move(inputs);
    context_["github"] = {{"action_path", folder.empty() ? "." : folder}, {kOthers, unknown()}};
    for (const Node& inner : action["runs"]["steps"].items()) read_step(inner, depth + 1);
    context_ = outer;
  }

  const Leg& leg_;
  Reading& reading_;
  pipeline::Step& step_;
  Json context_;
  Hooking hooking_;
  std::string settings_;
  std::string set_up_;
  std::set<std::string> hashed_;
  size_t at_ = 0;  // among the job's own steps
  size_t last_work_ = 0;
  bool hooked_ =
      false;  // the job has whittle's action; without it, `record --step` vouches for all
  bool checked_out_ = false;
  bool watching_ = false;
  bool scripted_ = false;
};

}  // namespace

Hooking read_conduct(const Leg& leg, Reading& reading, pipeline::Step& step) {
  return ConductReader(leg, reading, step).run();
}

}  // namespace whittle::ci::github

#include "ci/github/job_steps.h"

#include "base/files.h"
#include "base/path.h"
#include "base/shell_words.h"
#include "base/yaml/write.h"
#include "ci/github/actions.h"
#include "ci/github/markers.h"
#include "ci/github/strategy.h"
#include "ci/github/triggers.h"
#include "ci/systems.h"

namespace whittle::ci::github {
namespace {

using yaml::Node;
using NotRecorded = pipeline::Work::NotRecorded;

constexpr std::string_view kStepKeys =
    "id name if run uses with env shell working-directory continue-on-error timeout-minutes "
    "background";

// Of the `github` context, and of the variables named after it: these do not tell the event.
constexpr std::string_view kSteady =
    "workspace token sha run_id run_number run_attempt repository repository_owner server_url "
    "api_url graphql_url workflow job action actions action_path env path output step_summary";

// How a step's `shell` meets the hook: bash reads BASH_ENV, and `sh` has a stand-in on the PATH.
enum class Shell : uint8_t {
  Hooked,
  Login,  // it first reads a profile, which may set another BASH_ENV
  Other,
};

Shell shell_of(std::string_view command) {
  const auto words = split(command, " ");
  if (!words.empty() && words[0] != "sh" && name_of(words[0]) != "bash") return Shell::Other;
  Shell shell = Shell::Hooked;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool letters =
        word.starts_with('-') && word.find_first_not_of("eluvxoE", 1) == std::string_view::npos;
    if (!letters &&
        !is_one_of(word, "{0} --noprofile --norc --login pipefail errexit nounset xtrace"))
      return Shell::Other;
    if (word == "--login" || (letters && contains(word, "l"))) shell = Shell::Login;
  }
  return shell;
}

// Whether a value can differ between main's run of a job and a pull request's.
NotRecorded reason_for_context(const std::string& reference) {
  const auto parts = split(reference, ".");
  if (is_one_of(parts[0], "runner secrets env strategy job matrix inputs"))
    return NotRecorded::Nothing;
  if (is_one_of(parts[0], "steps needs vars")) return NotRecorded::RunTimeValue;
  const bool steady =
      parts[0] == "github" && parts.size() > 1 &&
      (is_one_of(parts[1], kSteady) || reference.starts_with("github.event.repository."));
  return steady ? NotRecorded::Nothing : NotRecorded::EventValue;
}

class JobStepsReader {
 public:
  JobStepsReader(const Leg& leg, ReadContext& reading, pipeline::Step& step)
      : leg_(leg),
        reading_(reading),
        step_(step),
        context_(leg.context),
        sources_(leg.from_caller) {}

  HookInfo run() {
    const Node& job = leg_.job;
    find_system();
    for (const Node& node :
         {leg_.workflow["env"], job["env"], job["container"], job["services"], defaults()})
      note_settings(node);
    // A service is started before the recorder, and may mount the checkout.
    References ignored;
    for (const auto& [name, service] : job["services"].entries())
      set_up_ += text_of(service["volumes"], ignored) + text_of(service["options"], ignored);
    const std::vector<Node> steps = steps_of(job);
    for (size_t i = 0; i < steps.size(); ++i) {
      if (is_hook(steps[i])) project_ = place_of(steps[i]);
      if (is_work(steps[i]) && !is_off_in_proposed_changes(steps[i]["if"], leg_.started))
        last_work_ = i;
    }
    for (; at_ < steps.size(); ++at_) read_step(steps[at_], 0);
    // Without whittle's action, `record --step` stands for the whole job.
    if (watching_ && !unhooked_.empty()) unseen(NotRecorded::Steps, unhooked_);
    // A step that the hook does not reach would run without those before it.
    if (step_.work.unseen != NotRecorded::Nothing || job["outputs"].present())
      hook_info_.only_scripts = false;
    step_.work.soft_fail = evaluate(job["continue-on-error"], context_, ignored) == true;
    step_.paths.named = mentions_in(step_.work.command);
    step_.paths.also_named = mentions_in(settings_);
    step_.paths.set_up_with = mentions_in(set_up_);
    for (const std::string& pattern : hashed_) {
      step_.paths.set_up_with.add_pattern(pattern);
      for (size_t at = 0; !project_.empty() && (at = pattern.find('/', at) + 1) != 0;)
        step_.paths.set_up_with.add_pattern(pattern.substr(at));
    }
    hook_info_.hooked = watching_;
    return hook_info_;
  }

 private:
  Node defaults() const {
    return leg_.workflow["defaults"]["run"].overlaid(leg_.job["defaults"]["run"]);
  }

  std::string place_of(const Node& step) const {
    References ignored;
    const std::string path = interpolate(folder_of(step), context_, ignored);
    return normal_path(path).value_or(path);
  }

  // None if a path of the workspace is not the project's.
  std::optional<std::string> in_project(const std::string& written) const {
    const std::string path = clamped_path(written);
    if (!is_at_or_below(path, project_)) return std::nullopt;
    return std::string(relative_to(path, project_));
  }

  // The folder of a local action; none if another checkout has it.
  std::optional<std::string> home_of(const Node& step) const {
    return step["uses"].text().starts_with('$') ? clamped_path(uses_of(step))
                                                : in_project(uses_of(step));
  }

  // A project in a folder is reached by many spellings, so each tail of a path counts there.
  pipeline::Mentions mentions_in(std::string text) const {
    for (const std::string& word : project_.empty() ? Strings() : shell_words(text).words) {
      if (contains(word, "/") && !word.starts_with('/')) text += "\n" + shell_quoted("/" + word);
    }
    return {text, "", ""};
  }

  // The gravest stands.
  void unseen(NotRecorded kind, const std::string& what) {
    pipeline::Work& work = step_.work;
    hook_info_.reads_event |= kind == NotRecorded::EventValue;
    if (kind == NotRecorded::Nothing || (kind == NotRecorded::EventValue && leg_.same_on_main) ||
        (work.unseen != NotRecorded::Nothing && work.unseen != NotRecorded::RunTimeValue))
      return;
    work.unseen = kind;
    work.unseen_name = what;
  }

  // False for a variable that an earlier script may have put into GITHUB_ENV.
  bool is_declared(const std::string& reference) const {
    const Node variables = leg_.workflow["env"].overlaid(leg_.job["env"]);
    return any(variables.entries(),
               [&](auto& entry) { return "env." + lower(entry.key.text()) == reference; });
  }

  void note_references(const References& references) {
    for (const std::string& name : sources_.behind(references).contexts) {
      // A workflow's own inputs come with the event.
      const bool of_event = name.starts_with("inputs");
      if (name.starts_with("env") && scripted_ && !is_declared(name))
        hook_info_.only_scripts = false;
      unseen(of_event ? NotRecorded::EventValue : reason_for_context(name), name);
    }
    note_files(references);
  }

  void note_files(const References& references) {
    for (const std::string& pattern : sources_.behind(references).files) {
      for (const std::string_view line : lines_of(pattern)) {
        if (!line.starts_with('!')) hashed_.emplace(trim(line));
      }
    }
  }

  void find_system() {
    References references;
    const Json runner = evaluate(leg_.job["runs-on"], context_, references);
    note_references(references);
    if (!is_known(runner)) return unseen(NotRecorded::RunTimeValue, "runs-on");
    const std::string& names = hook_info_.runner = leg_name(runner);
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
    note_references(references);
    if (node["BASH_ENV"].present()) unhooked("a BASH_ENV of its own");
  }

  void unhooked(const std::string& what) {
    if (unhooked_.empty()) unhooked_ = what;
  }

  bool is_work(const Node& step) const {
    return !is_own_action(step) && !known_action(step, reading_.config);
  }

  void read_step(const Node& step, size_t depth) {
    References references;
    const auto starts = holds(step["if"], context_, references);
    if (starts == false) return;
    // After the job's work, a step for main alone is no part of what a pull request runs.
    if (at_ > last_work_ && is_off_in_proposed_changes(step["if"], leg_.started)) return;
    for (const auto& [key, value] : step.entries()) {
      if (!is_one_of(key.text(), kStepKeys))
        unseen(NotRecorded::Steps, "a step with " + key.text());
    }
    if (is_hook(step)) {
      watching_ = true;
      hook_info_.file = step["with"]["file"].text();
    }
    if (is_own_action(step)) return;
    if (const auto known = known_action(step, reading_.config))
      return read_set_up(step, *known, references);
    text_of(step["continue-on-error"], references);
    text_of(step["timeout-minutes"], references);
    note_references(references);
    note_settings(step["env"]);
    const std::string action = action_of(step);
    const bool outer = std::exchange(certain_, certain_ && starts.has_value());
    if (action.empty()) {
      read_script(step, depth == 0 ? defaults().overlaid(step) : step);
    } else if (action.starts_with("./") && depth < kDeepestAction && home_of(step)) {
      read_local_action(step, depth);
    } else {
      note_settings(step["with"]);
      unseen(NotRecorded::Plugin, action);
    }
    certain_ = outer;
  }

  void read_checkout(const Node& step, References& references) {
    const Node& with = step["with"];
    checked_out_ = true;
    const std::string& repository = with["repository"].text();
    const bool own = !contains(repository, "/") || contains(repository, "${{") ||
                     checks_out_project(step, environment("GITHUB_REPOSITORY"));
    const bool elsewhere = place_of(step) != project_;
    // The first is of the commit under test, however it names that.
    const bool first =
        own && !(elsewhere && !project_.empty()) && !std::exchange(has_project_, true);
    if (!first) text_of(with, references);
    note_references(references);
    if (own && !first && elsewhere)
      unseen(NotRecorded::Steps, "its second checkout of the project");
  }

  void read_set_up(const Node& step, const Action& action, References& references) {
    using Role = Action::Role;
    const Node& with = step["with"];
    if (scripted_ || !action.quiet || with["cache"].present()) hook_info_.only_scripts = false;
    if (action_of(step) == "actions/checkout") return read_checkout(step, references);
    if (const auto home = home_of(step); home && action_of(step).starts_with("./"))
      define_by(*home);
    set_up_ += text_of(with, references) + text_of(step["env"], references);
    if (!action.reads.include.empty()) step_.paths.set_up_reads.push_back(action.reads);
    // A cache's key and an upload's name change nothing that the job does.
    const bool shapes_job =
        at_ <= last_work_ && action.role != Role::Cache && action.role != Role::Upload;
    shapes_job ? note_references(references) : note_files(references);
    if (action.role == Role::Download && (with["run-id"].present() || !leg_.job["needs"].present()))
      step_.order.unknown_producer = true;
    if (action.role == Role::Coverage) hook_info_.reports_coverage = true;
    // It would judge what the selected tests alone have left.
    if (action.role == Role::Coverage || (action.role == Role::Unknown && at_ > last_work_) ||
        with["if-no-files-found"].text() == "error")
      step_.options.tests = false;
  }

  void read_script(const Node& step, const Node& settings) {
    References references;
    const std::string script = interpolate(step["run"].text(), context_, references);
    const std::string folder =
        interpolate(settings["working-directory"].text(), context_, references);
    const std::string shell = interpolate(settings["shell"].text(), context_, references);
    note_references(references);
    // The runner cannot start even a skipped step in a folder that an earlier one would have made.
    if (const auto path = in_project(folder);
        !folder.empty() && (!path || (!path->empty() && !reading_.tree.exists(*path))))
      hook_info_.only_scripts = false;
    if (!folder.empty()) step_.work.command += "cd " + shell_quoted(folder) + "\n";
    step_.work.command += script + "\n";
    for (const std::string_view word : split(script, " \t\n\"'${}()[]=:/#%-;,.")) {
      if (word.starts_with("GITHUB_") && !is_one_of(lower(word.substr(7)), kSteady))
        unseen(NotRecorded::EventValue, std::string(word));
    }
    if (shell_of(shell) == Shell::Other) unhooked("its steps in " + shell);
    if (shell_of(shell) == Shell::Login) hook_info_.only_scripts = false;
    if (watching_ && certain_) ++hook_info_.scripts;
    if (contains(script, "BASH_ENV")) unhooked("a BASH_ENV of its own");
    if (checked_out_ && !watching_) unhooked("its steps before whittle's action");
    scripted_ = scripted_ || checked_out_;
  }

  // Adds the local action in `folder` to the definition, and returns its metadata.
  Node define_by(const std::string& folder) {
    Node action;
    for (const char* name : {"action.yaml", "action.yml"}) {
      if (Node found = reading_.parse_file(join_path(folder, name)); found.present())
        action = std::move(found);
    }
    step_.definition = combine(step_.definition, yaml::digest(action));
    // An action at the root has the whole repository for its folder.
    if (!folder.empty())
      step_.definition = combine(step_.definition, reading_.digest_folder(folder));
    return action;
  }

  void read_local_action(const Node& step, size_t depth) {
    References given_references;
    settings_ += text_of(step["with"], given_references);
    note_files(given_references);
    if (scripted_) hook_info_.only_scripts = false;
    const std::string folder = home_of(step).value_or("");
    const Node action = define_by(folder);
    if (action["runs"]["using"].text() != "composite")
      unseen(NotRecorded::Plugin, step["uses"].text());
    // The runner takes it from a copy of the repository, and what is read there is no tracked file.
    if (step["uses"].text().starts_with('$') && contains(lower(yaml::write(action)), "action_path"))
      unseen(NotRecorded::Steps, "what " + step["uses"].text() + " reads from its own path");
    const Json outer = context_;
    InputSources sources(true);
    Json inputs = Json::object();
    const auto set = [&](const Node& name, const Node& text) {
      References references;
      const Json value = evaluate(text, outer, references);
      sources.set(name.text(), references, sources_);
      inputs[name.text()] = is_known(value) ? Json(as_text(value)) : unknown();
    };
    // The runner also passes on those that the action does not declare.
    for (const auto& [name, given] : step["with"].entries()) set(name, given);
    for (const auto& [name, input] : action["inputs"].entries()) {
      if (!step["with"][name.text()].present()) set(name, input["default"]);
    }
    std::swap(sources_, sources);
    context_["inputs"] = std::move(inputs);
    const std::string path = clamped_path(uses_of(step));
    context_["github"] = {{"action_path", path.empty() ? "." : path}, {kOthers, unknown()}};
    // The job goes on if the action fails part of the way through.
    if (step["continue-on-error"].present()) certain_ = false;
    for (const Node& inner : steps_of(action["runs"])) read_step(inner, depth + 1);
    context_ = outer;
    sources_ = std::move(sources);
  }

  const Leg& leg_;
  ReadContext& reading_;
  pipeline::Step& step_;
  Json context_;
  InputSources sources_;
  HookInfo hook_info_;
  std::string project_;  // the folder of the workspace that holds it
  std::string settings_;
  std::string set_up_;
  std::set<std::string> hashed_;
  size_t at_ = 0;  // among the job's own steps
  size_t last_work_ = 0;
  std::string unhooked_;  // the first thing that whittle's action would not record
  bool certain_ = true;   // every passing job gets this far
  bool checked_out_ = false;
  bool has_project_ = false;
  bool watching_ = false;
  bool scripted_ = false;
};

}  // namespace

void InputSources::set(std::string_view name, const References& references,
                       const InputSources& outer) {
  sources_["inputs." + lower(name)] = outer.behind(references);
}

References InputSources::behind(References references) const {
  if (!called_) return references;
  std::set<std::string> contexts;
  std::set<std::string> files(references.files.begin(), references.files.end());
  for (const std::string& name : references.contexts) {
    if (!name.starts_with("inputs")) contexts.insert(name);
    for (const auto& [input, source] : sources_) {
      Budget::spend(50);
      if (!name.starts_with("inputs")) break;
      if (name != "inputs" && name != input && !name.starts_with(input + ".") &&
          !holds_any(name, "*$"))
        continue;
      contexts.insert(source.contexts.begin(), source.contexts.end());
      files.insert(source.files.begin(), source.files.end());
    }
  }
  return {{contexts.begin(), contexts.end()}, {files.begin(), files.end()}};
}

HookInfo read_job_steps(const Leg& leg, ReadContext& reading, pipeline::Step& step) {
  return JobStepsReader(leg, reading, step).run();
}

}  // namespace whittle::ci::github

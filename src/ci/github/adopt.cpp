#include "ci/github/adopt.h"

#include <fmt/core.h>

#include "base/path.h"
#include "base/yaml/editor.h"
#include "base/yaml/parse.h"
#include "base/yaml/write.h"
#include "ci/github/downloads.h"
#include "ci/github/markers.h"
#include "ci/github/strategy.h"
#include "ci/github/triggers.h"
#include "ci/github/workflows.h"

namespace whittle::ci::github {
namespace {

using yaml::Editor;
using yaml::Node;

constexpr const char* kInTheWay = "an anchor or a one-line mapping is in the way of the edit";

// The index of the step that checks the project out: the first that takes all of it, and to the
// root if any does.
std::optional<size_t> checkout_of(const Node& job, std::string_view own_name) {
  const auto& steps = job["steps"].items();
  const auto rank = [&](size_t i) {
    return std::pair(steps[i]["with"]["sparse-checkout"].present(), !folder_of(steps[i]).empty());
  };
  std::optional<size_t> best;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (checks_out_project(steps[i], own_name) && (!best || rank(i) < rank(*best))) best = i;
  }
  return best;
}

bool asks_plan(const Node& job) { return contains(job["if"].text(), kSkipOutput); }

// Why a job must run as it always did; "" if it need not.
std::string why_untouchable(const Node& job, const Node& started, std::string_view own_name) {
  if (runs_for_proposed_changes(started) ? is_off_in_proposed_changes(job["if"], started)
                                         : is_only_for_releases(job["if"], started))
    return "it does not run for pull requests";
  if (job["environment"].present() || job["permissions"]["packages"].text() == "write" ||
      job["permissions"]["pages"].text() == "write")
    return "it deploys or publishes";
  if (job["uses"].present())
    return uses_of(job).starts_with("./") ? "" : "it calls a workflow of another repository";
  if (!checkout_of(job, own_name)) return "it does not check the project out";
  const bool scripted = any(steps_of(job), [](const Node& step) {
    return step["run"].present() || (action_of(step).starts_with("./") && !is_own_action(step));
  });
  return scripted ? "" : "only actions do its work, and those are not recorded";
}

std::string on_one_line(const Node& node) {
  if (!node.is_list() && !node.is_map())
    return node.plain() && !holds_any(node.text(), ",[]{}") ? node.text() : dump_json(node.text());
  Strings parts;
  for (const Node& item : node.items()) parts.push_back(on_one_line(item));
  for (const auto& [key, value] : node.entries())
    parts.push_back(on_one_line(key) + ": " + on_one_line(value));
  return node.is_list() ? "[" + join(parts, ", ") + "]" : "{" + join(parts, ", ") + "}";
}

// `keys` lead to a step. The edit may be refused.
void add_pattern(Editor& editor, Strings keys, const Node& with) {
  const std::string pattern(kOtherArtifacts);
  if (!with.present()) {
    editor.append(keys, "with: {pattern: " + pattern + "}");
    return;
  }
  keys.emplace_back("with");
  Strings own = keys;
  own.emplace_back("pattern");
  if (!editor.set(own, pattern))
    editor.set(keys, on_one_line(with.with("pattern", yaml::parse("", pattern))));
}

// "ubuntu-latest", "macos-15".
bool is_hosted_runner(std::string_view word) {
  const auto parts = split(word, "-");
  return parts.size() > 1 && is_one_of(parts[0], "ubuntu windows macos") &&
         (parts[1] == "latest" || is_digit(parts[1].front()));
}

// A workflow that does not start reports no check, and one that is required then blocks the merge.
std::string advice_on_gate(const Node& workflow) {
  if (const std::string filter = filter_of_pull_requests(workflow); !filter.empty())
    return fmt::format(
        "Leave the check whittle-gate optional: {0} keeps this workflow from starting for some "
        "pull "
        "requests, which would wait for it for ever. To gate on it, first let every pull request "
        "start the workflow; whittle skips the jobs that they do not need.",
        filter);
  const Node& event = workflow["on"]["pull_request"];
  const char* key = event["branches"].present() ? "branches" : "branches-ignore";
  return fmt::format(
      "Require the check whittle-gate{}. It fails if any job fails, and reports even if all are "
      "skipped.",
      event[key].present() ? fmt::format(", only on the branches that `{}` starts it for", key)
                           : "");
}

// True if a scheduled run would do just what a pull request's does, and so publish nothing. An
// unknown action may need a pull request, unless the workflow can also be started by hand.
bool may_be_scheduled(const std::string& file, const pipeline::Pipeline& pipeline) {
  const std::vector<WorkflowPosition>& all = *origins(pipeline);
  for (size_t i = 0; i < all.size(); ++i) {
    const WorkflowPosition& leg = all[i];
    const auto differs = [&](const Node& step) {
      return !holds_whatever_the_event(step["if"], leg.started);
    };
    const bool unknown = pipeline.steps[i].work.unseen == pipeline::Work::NotRecorded::Plugin;
    if (leg.file == file && (!leg.whatever_the_event || leg.hook_info.reads_event ||
                             (unknown && !has_trigger(leg.started, "workflow_dispatch")) ||
                             leg.inner_job.first_of({"environment", "uses"}).present() ||
                             any(steps_of(leg.inner_job), differs)))
      return false;
  }
  return true;
}

bool seems_to_test(const Node& job, const Node& workflow) {
  const auto tests = [](const Node& step) {
    return any(Strings{"test", "tox", "nox", "check", "ci/"},
               [&](auto& word) { return contains(step["run"].text(), word); });
  };
  return why_untouchable(job, workflow, "").empty() &&
         (job["uses"].present() || any(steps_of(job), tests));
}

class Adopter {
 public:
  Adopter(const Adoption::AdoptOptions& options, const pipeline::Pipeline& pipeline,
          const Tree& tree)
      : options_(options),
        pipeline_(pipeline),
        tree_(tree),
        action_(options.action.empty() ? kVendoredAction : options.action) {}

  Adoption run() {
    Editor& editor = open(options_.file);
    const Node& workflow = started_ = editor.root();
    if (!runs_for_proposed_changes(workflow) && !runs_on_main(workflow)) {
      workflow["on"].fail(has_trigger(workflow, "workflow_call")
                              ? "this workflow is called by others; name one of those"
                              : "this workflow does not run on pull_request, merge_group, a push "
                                "to a branch or a schedule");
    }
    for (const auto& [id, job] : workflow["jobs"].entries()) {
      if (is_own_job(id.text(), job)) continue;
      if (has(std::array{kPlanJob, kCollectJob}, lower(id.text())))
        id.fail("whittle needs this job's id for a job of its own; rename it");
      adopt_job(editor, id.text(), job);
    }
    if (!recorded_.empty()) narrow_downloads(options_.file);
    add_own_jobs(editor);
    if (!recorded_.empty() && !runs_elsewhere() && may_be_scheduled(options_.file, pipeline_))
      add_schedule(editor);
    for (const auto& [file, edited] : editors_) {
      if (yaml::digest(edited.root()) != yaml::digest(Editor(file, text_of(file)).root()))
        out_.texts[file] = edited.text();
    }
    return std::move(out_);
  }

 private:
  std::string text_of(const std::string& file) const { return config::read_yaml_text(tree_, file); }

  Editor& open(const std::string& file) {
    return editors_.try_emplace(file, file, text_of(file)).first->second;
  }

  void note(std::string_view id, std::string_view what, std::string_view why) {
    const std::string line = fmt::format("{} {}: {}.", id, what, why);
    if (!has(out_.notes, line)) out_.notes.push_back(line);
  }

  void adopt_job(Editor& editor, const std::string& id, const Node& job) {
    std::vector<const pipeline::Step*> legs;
    const std::vector<WorkflowPosition>& all = *origins(pipeline_);
    bool own_machines = false;
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].file != options_.file || all[i].job != id) continue;
      legs.push_back(&pipeline_.steps[i]);
      own_machines = own_machines || !is_hosted_runner(all[i].hook_info.runner);
    }
    std::erase_if(legs, [](auto* leg) { return !leg->work.unrecordable_system().empty(); });
    std::string why = why_untouchable(job, started_, options_.repository);
    if (why.empty() && legs.empty()) why = "it does not run on Linux";
    if (why.empty()) why = hook(editor, id, "");
    if (!why.empty()) {
      out_.left_alone[{options_.file, id}] = why;
      return;
    }
    recorded_.push_back(id);
    if (options_.in_job || !runs_for_proposed_changes(started_)) return;
    if (why = make_skippable(editor, id); !why.empty()) return note(id, "always starts", why);
    if (legs.size() > 1 && own_machines) spare_runners(editor, id);
  }

  // A leg that starts only to skip its steps would still wait for one of the project's machines.
  void spare_runners(Editor& editor, const std::string& id) {
    const Node job = editor.root()["jobs"][id];
    const Node& matrix = job["strategy"]["matrix"];
    if (!matrix.is_map() || contains(yaml::write(matrix), kIdleOutput)) return;
    References ignored;
    if (!legs_of(evaluate(matrix, {{kOthers, unknown()}}, ignored))) return;
    const Strings keys{"jobs", id, "strategy", "matrix", "exclude"};
    const std::string entry = dump_json(idle_legs(id));
    const size_t count = matrix["exclude"].items().size();
    const char* why = nullptr;
    if (matrix.without("include").without("exclude").entries().empty()) {
      why = "`exclude` cannot take out what `include` lists; write the legs as one list of values";
    } else if (contains(lower(yaml::write(job)), "strategy.job")) {
      why = "its steps go by their leg's number";
    } else if (count == 0 ? !editor.set(keys, entry)
                          : !editor.insert_after(keys, count - 1, entry)) {
      why = kInTheWay;
    }
    if (why != nullptr) note(id, "takes a runner for a skipped leg too", why);
  }

  // Keeps whittle's artifacts from the downloads of a workflow, and of those that it calls.
  void narrow_downloads(const std::string& file) {
    if (!narrowed_.insert(file).second) return;
    Editor& editor = open(file);
    const Node jobs = editor.root()["jobs"];
    for (const auto& [id, job] : jobs.entries()) {
      if (uses_of(job).starts_with("./")) narrow_downloads(clamped_path(uses_of(job)));
      const auto& steps = job["steps"].items();
      for (size_t i = 0; i < steps.size(); ++i) {
        if (takes_every_artifact(steps[i]))
          add_pattern(editor, {"jobs", id.text(), "steps", std::to_string(i)}, steps[i]["with"]);
      }
      if (any(steps_of(editor.root()["jobs"][id.text()]), takes_own_artifacts))
        note(id.text(), "would download whittle's artifacts too",
             fmt::format("nothing is recorded until it has the pattern {}", kOtherArtifacts));
    }
  }

  // It starts when `checkout` does, and finds a copy of the action where that puts it.
  std::string own_step(std::string_view inputs, bool has_id, const Node& checkout = {}) const {
    const std::string folder = folder_of(checkout);
    const std::string uses = folder.empty() || !options_.action.empty()
                                 ? action_
                                 : dump_json("./" + folder + action_.substr(1));
    const bool needs_id = has_id || !is_own_action(Node::map().with("uses", Node::string(action_)));
    return fmt::format(
        "{{{}{}uses: {}, with: {{{}{}}}, continue-on-error: true}}",
        needs_id ? "id: whittle, " : "",
        checkout["if"].present() ? "if: " + dump_json(checkout["if"].text()) + ", " : "", uses,
        inputs, folder.empty() ? "" : ", path: " + dump_json(folder));
  }

  // Adds the action to a job, or to those that it calls. `called` is the job's file, if another
  // calls that. Returns why it cannot, or "".
  std::string hook(Editor& editor, const std::string& id, const std::string& called) {
    const Node job = editor.root()["jobs"][id];
    if (job["uses"].present()) return hook_called(clamped_path(uses_of(job)));
    if (any(steps_of(job), is_hook)) return "";
    const size_t index = checkout_of(job, options_.repository).value_or(0);
    const Node& checkout = job["steps"].items().at(index);
    const auto is_own = [&](const Node& step) {
      return checks_out_project(step, options_.repository);
    };
    // The action takes the same condition, which must then mean the same.
    if (checkout["if"].present() &&
        (checkout["env"].present() || std::ranges::count_if(steps_of(job), is_own) > 1))
      return "its checkout has a condition";
    if (checkout["background"].present()) return "its checkout runs in the background";
    if (checkout["with"]["sparse-checkout"].present()) return "its checkout takes only a part";
    if (options_.action.empty() && contains(folder_of(checkout), "${{"))
      return "its checkout's folder is an expression, which `uses` cannot hold";
    std::string inputs = "command: job";
    if (!called.empty()) inputs += ", inputs: \"${{ toJSON(inputs) }}\"";
    // A job is told its id, but not which file it is of.
    if (!called.empty() && any(*origins(pipeline_), [&](const WorkflowPosition& other) {
          return other.inner == id && other.inner_file != called;
        }))
      inputs += ", file: " + dump_json(name_of(called));
    const std::string step = own_step(inputs, false, checkout);
    return editor.insert_after({"jobs", id, "steps"}, index, step) ? "" : kInTheWay;
  }

  std::string hook_called(const std::string& file) {
    Editor& editor = open(file);
    const Node jobs = editor.root()["jobs"];
    bool hooked = false;
    for (const auto& [id, job] : jobs.entries()) {
      std::string why = why_untouchable(job, started_, options_.repository);
      if (why.empty()) why = hook(editor, id.text(), file);
      if (!why.empty()) out_.left_alone[{file, id.text()}] = why;
      hooked = hooked || why.empty();
    }
    return hooked ? "" : "no job of the workflow that it calls can be recorded";
  }

  // True if it, or a job that it needs, may run after a failure. Its condition could not say so.
  static bool outlives_failure(const Node& jobs, const Node& job, std::set<std::string>& seen) {
    return (!asks_plan(job) && !without_success(job["if"].text())) ||
           any(job["needs"].as_strings("needs"), [&](const std::string& need) {
             return seen.insert(need).second && outlives_failure(jobs, jobs[need], seen);
           });
  }

  // The condition names each need, since `success()` would also stop the job after a failed
  // planner.
  static std::string make_skippable(Editor& editor, const std::string& id) {
    const Node job = editor.root()["jobs"][id];
    if (asks_plan(job)) return "";
    if (std::set<std::string> seen; outlives_failure(editor.root()["jobs"], job, seen))
      return "it, or a job that it needs, runs after a failure too";
    const auto own = bare_condition(without_success(job["if"].text()).value_or(""));
    if (!own) return "its `if` mixes text and expressions";
    std::string condition = "${{ !cancelled() && ";
    for (const std::string& need : job["needs"].as_strings("needs"))
      condition += fmt::format("needs.{}.result == 'success' && ", need);
    condition += unless_skipped(id);
    Strings lines;
    for (const std::string_view line : lines_of(*own)) lines.emplace_back(trim(line));
    if (!own->empty() && *own != "true") condition += " && (" + join(lines, " ") + ")";
    condition += " }}";
    if (contains(condition, ": ") || contains(condition, " #")) condition = dump_json(condition);
    const char* before = job["uses"].present() ? "uses" : "runs-on";
    Editor edited = editor;
    if (!edited.add_to_list({"jobs", id, "needs"}, std::string(kPlanJob),
                            job["if"].present() ? "if" : before) ||
        !edited.set({"jobs", id, "if"}, condition, before))
      return kInTheWay;
    editor = std::move(edited);
    return "";
  }

  void add_own_job(Editor& editor, std::string_view id, const Strings& needs,
                   const std::string& rest) {
    const std::string key(id);
    bool done = true;
    if (!editor.root()["jobs"][id].present()) {
      const std::string list = needs.empty() ? "" : "  needs: [" + join(needs, ", ") + "]\n";
      done = editor.append({"jobs"}, fmt::format("\n{}:\n{}{}", id, list, rest));
    }
    for (const std::string& need : needs) {
      if (!has(editor.root()["jobs"][id]["needs"].as_strings("needs"), need))
        done = done && editor.add_to_list({"jobs", key, "needs"}, need);
    }
    if (!done) editor.root()["jobs"].fail(fmt::format("cannot add the job {}: {}", id, kInTheWay));
  }

  // A project that uses none of GitHub's own runners may have none, and would wait for ever.
  std::string own_runner(const Node& jobs) const {
    const bool hosted = any(tree_.files(kWorkflows), [&](auto& file) {
      const std::string text = tree_.read(file.first, limits::kYamlBytes).value_or("");
      return any(split(text, " \t\r\n'\",[]{}"), is_hosted_runner);
    });
    for (size_t i = 0; !hosted && i < recorded_.size(); ++i) {
      const Node& runner = jobs[recorded_[i]]["runs-on"];
      std::string text = on_one_line(runner);
      if (runner.has_value() && !contains(text, "${{")) return text;
    }
    return "ubuntu-latest";
  }

  bool runs_elsewhere() const {
    Strings files = options_.beside;
    for (const WorkflowPosition& origin : *origins(pipeline_)) {
      if (!has(files, origin.file)) files.push_back(origin.file);
    }
    return runs_on_main(started_) || !counterparts_on_main(started_, tree_).empty() ||
           any(files, [&](const std::string& file) {
             const Node other = config::read_file(tree_, file);
             return runs_on_main(other) && !runs_for_proposed_changes(other);
           });
  }

  // A daily run costs less than one for each push, to a project that had chosen neither.
  void add_schedule(Editor& editor) {
    constexpr const char* kDaily = "[{cron: \"17 3 * * *\"}]";
    const Node on = editor.root()["on"];
    Strings events;
    for (const std::string& event : on.is_map() ? Strings() : on.as_strings("on"))
      events.push_back(event + ": {}");
    const std::string entry = std::string("schedule: ") + kDaily;
    if (!on.is_map() ? editor.set({"on"}, "{" + join(events, ", ") + ", " + entry + "}")
                     : editor.append({"on"}, entry))
      out_.notes.emplace_back(
          "Nothing ran this workflow on main, so it now has a daily `schedule`, which records it. "
          "A `push` to main would keep the evidence fresher.");
  }

  void add_own_jobs(Editor& editor) {
    if (recorded_.empty()) return;
    const std::string runs_on = "  runs-on: " + own_runner(editor.root()["jobs"]) + "\n";
    // A copy of the action is found only after a checkout.
    const std::string steps =
        options_.action.empty() ? "  steps:\n    - uses: actions/checkout@v6\n" : "  steps:\n";
    // A called workflow may not ask for more than its caller gives.
    const bool may_ask = !has_trigger(editor.root(), "workflow_call");
    const auto permissions = [&](std::string_view wanted) {
      return may_ask ? fmt::format("  permissions: {{{}}}\n", wanted) : "";
    };
    if (!may_ask)
      out_.notes.emplace_back(
          "Others call this workflow too, so give `contents: write` by hand: first to each job "
          "that calls it, and then to whittle-collect.");
    // A planner that failed has skipped nothing, but a cancelled one has stopped every job.
    Strings gated{std::string(kPlanJob)};
    for (const auto& [id, job] : editor.root()["jobs"].entries()) {
      if (!is_own_job(id.text(), job) && !is_off_in_proposed_changes(job["if"], started_))
        gated.push_back(id.text());
    }
    if (any(editor.root()["jobs"].entries(), [](auto& entry) { return asks_plan(entry.value); })) {
      add_own_job(editor, kPlanJob, {},
                  runs_on + "  continue-on-error: true\n" +
                      permissions("actions: read, contents: read, pull-requests: write") +
                      "  outputs: {skip: \"${{ steps.whittle.outputs.skip }}\"}\n" + steps +
                      "    - " + own_step("command: plan, args: --passed", true) + "\n");
      const Node outputs = editor.root()["jobs"][kPlanJob]["outputs"];
      if (!outputs["idle"].present() && contains(editor.text(), kIdleOutput)) {
        const Node idle = Node::string("${{ steps.whittle.outputs.idle }}");
        editor.set({"jobs", std::string(kPlanJob), "outputs"},
                   on_one_line(outputs.with("idle", idle)));
      }
      add_own_job(
          editor, kGateJob, gated,
          "  if: always()\n" + runs_on +
              "  steps:\n"
              "    - {env: {ALL: \"${{ join(needs.*.result) }}\", PLAN: \"${{ "
              "needs.whittle.result }}\"}, "
              "shell: bash, working-directory: ., run: '[[ $ALL != *cancelled* && ${ALL/$PLAN} "
              "!= *failure* ]]'}\n");
      out_.notes.push_back(advice_on_gate(editor.root()));
    }
    add_own_job(editor, kCollectJob, recorded_,
                "  if: ${{ !cancelled() && " + unless_proposed_change(started_) + " }}\n" +
                    runs_on + permissions("contents: write") + steps + "    - " +
                    own_step("command: collect", false) + "\n");
  }

  const Adoption::AdoptOptions& options_;
  const pipeline::Pipeline& pipeline_;
  const Tree& tree_;
  std::string action_;
  Node started_;  // the workflow, before the edits
  std::map<std::string, Editor> editors_;
  std::set<std::string> narrowed_;
  Strings recorded_;  // the ids of the jobs that have the action
  Adoption out_;
};

}  // namespace

Strings counterparts_on_main(const Node& workflow, const Tree& tree) {
  Strings files;
  if (runs_on_main(workflow)) return files;
  for (const auto& entry : tree.files(kWorkflows)) {
    const std::string& file = entry.first;
    try {
      const Node other = is_workflow(file) ? config::read_file(tree, file) : Node();
      const auto is_shared = [&](const yaml::Entry& theirs) {
        return any(workflow["jobs"].entries(), [&](const yaml::Entry& own) {
          return seems_to_test(own.value, workflow) &&
                 (own.value["uses"].present() ? uses_of(own.value) == uses_of(theirs.value)
                                              : own.key.text() == theirs.key.text());
        });
      };
      const auto calls_it = [&](const yaml::Entry& own) {
        return uses_of(own.value).starts_with("./") && clamped_path(uses_of(own.value)) == file;
      };
      if (runs_on_main(other) && !runs_for_proposed_changes(other) &&
          (any(other["jobs"].entries(), is_shared) || any(workflow["jobs"].entries(), calls_it)))
        files.push_back(file);
    } catch (const InputError&) {
      continue;
    }
  }
  return files;
}

Strings adoptable(const Tree& tree) {
  Strings files;
  for (const auto& [path, kind] : tree.files(kWorkflows)) {
    try {
      const Node workflow = is_workflow(path) ? config::read_file(tree, path) : Node();
      if (runs_for_proposed_changes(workflow) && !name_of(path).starts_with("whittle") &&
          any(workflow["jobs"].entries(),
              [&](auto& job) { return seems_to_test(job.value, workflow); })) {
        files.push_back(path);
        for (const std::string& other : counterparts_on_main(workflow, tree)) {
          if (!has(files, other)) files.push_back(other);
        }
      }
    } catch (const InputError&) {
      continue;  // it is reported if it is named
    }
  }
  return files;
}

Adoption adopt(const Adoption::AdoptOptions& options, const pipeline::Pipeline& pipeline,
               const Tree& tree) {
  if (origins(pipeline) == nullptr) throw InputError(options.file, 1, "this is not a workflow");
  return Adopter(options, pipeline, tree).run();
}

}  // namespace whittle::ci::github

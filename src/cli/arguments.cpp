#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <functional>

#include "base/console.h"
#include "build/map_build.h"
#include "ci/platform.h"
#include "cli/completion.h"
#include "collect/import.h"
#include "collect/inspect.h"
#include "collect/publish.h"
#include "collect/pushes.h"
#include "job/await.h"
#include "job/run.h"
#include "job/test.h"
#include "job/this_job.h"
#include "job/try_run.h"
#include "plan/generate.h"
#include "review/check.h"
#include "review/explain.h"
#include "review/replay.h"
#include "review/savings.h"
#include "review/score.h"
#include "setup/init.h"
#include "setup/templates.h"

namespace whittle::cli {
namespace {

constexpr const char* kUsualFormat = "buildkite";

// How --help lists the commands. Only the plugin and the action call those of the last row.
constexpr std::array<std::pair<const char*, const char*>, 5> kGroups{{
    {"On your machine", "try test explain"},
    {"To set it up", "init check completion schema"},
    {"In CI", "generate run await map record collect import"},
    {"To see how it does", "report audit replay savings score"},
    {"", "job proposed inspect"},
}};

template <class Value>
CLI::Option* option(CLI::App& command, const char* name, const char* type, Value& value,
                    const char* help) {
  return command.add_option(name, value, help)->type_name(type)->allow_extra_args(name[0] != '-');
}

CLI::Option* choice(CLI::App& command, const char* name, std::string& value, const Strings& choices,
                    const char* help) {
  return option(command, name, "WORD", value, help)
      ->check(CLI::IsMember(choices))
      ->capture_default_str();
}

Strings platforms_with(bool (*has_part)(const ci::Platform&)) {
  Strings names;
  for (const ci::Platform* platform : ci::platforms()) {
    if (has_part(*platform)) names.emplace_back(platform->name);
  }
  return names;
}

Strings formats() {
  Strings names =
      platforms_with([](const ci::Platform& platform) { return platform.write != nullptr; });
  names.insert(names.end(), {"keys", "json", "markdown", "text"});
  return names;
}

void add_project_flags(CLI::App& command, plan::ProjectOptions& options) {
  command.add_option("--repo", options.repo, "The repository; a bare one will do")
      ->type_name("DIR");
  command
      .add_option("--config", options.config,
                  "A config on disk, in place of the head commit's .whittle.yaml")
      ->type_name("FILE");
  command
      .add_option("--pipeline", options.pipelines,
                  "A pipeline on disk, or - for stdin; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void add_evidence_flags(CLI::App& command, plan::PlanOptions& plan) {
  add_project_flags(command, plan.project);
  option(command, "--head", "REV", plan.head,
         "The change (default: from the CI's environment, or HEAD)");
  option(command, "--evidence", "STORE", plan.evidence,
         "The evidence store (default: the config's)");
  option(command, "--label", "TEXT", plan.labels,
         "A pull-request label, such as ci-all or 'ci-level 2'; may be repeated");
  option(command, "--variant", "TEXT", plan.variant,
         "Trust only recordings of this variant (default: the test level)");
}

void add_plan_flags(CLI::App& command, plan::PlanOptions& plan) {
  add_evidence_flags(command, plan);
  option(command, "--base", "REV", plan.base,
         "What the change will merge into (default: from the CI's environment)");
  option(command, "--map", "FILE", plan.maps,
         "The map of the change's own build, to decide the steps after it; may be repeated");
  option(command, "--passed", "DIR", plan.passed,
         "Recordings of this pull request's earlier builds; what passed there need not run again");
  plan.read_pushes = collect::read_pushes;
  command.add_flag("--run-all", plan.run_all, "Run every step that is not optional");
  command.add_flag("--optional", plan.optional, "Let optional steps run");
  command.add_flag("--whole-files", plan.whole_files,
                   "Count an edit as a change of the whole file");
}

void add_generate_flags(CLI::App& command, plan::GenerateOptions& options) {
  add_plan_flags(command, options.plan);
  choice(command, "--format", options.format, formats(), "What to print");
  command.add_flag("--shadow", options.plan.shadow,
                   "Let the declared paths decide; only the report shows whittle's choice");
  command
      .add_flag("--record", options.record,
                "Record each step that runs, and add a step that collects the recordings")
      ->excludes("--passed");
  auto* omit = command.add_flag("--omit-skipped", options.omit_skipped,
                                "Delete skipped steps from the pipeline where that is safe");
  auto* picker = command.add_flag("--picker", options.picker,
                                  "Add a form for running skipped and optional steps");
  command.add_flag("--score", options.score,
                   "With --shadow, under the Buildkite plugin: add a step that scores the choice");
  option(command, "--apply-to", "FILE", options.apply_to,
         "Apply the decision to another generator's pipeline; - is stdin")
      ->excludes(omit, picker);
  option(command, "--job-limit", "N", options.job_limit,
         "Omit skipped steps, then split, to keep each upload within N jobs");
  option(command, "--save-decision", "FILE", options.decision_file,
         "Also write the decision as JSON, for `run` and `score`");
  option(command, "--save-report", "FILE", options.report_file,
         "Also write the report as Markdown");
  option(command, "--later", "FILE", options.later_file,
         "Under the Buildkite plugin: hold the steps after a mapped build back in this file");
  option(command, "--first-decision", "FILE", options.first_decision,
         "When a build is decided again: deal the tests of split steps as this decision did");
  option(command, "--pick", "KEYS", options.pick,
         "Print only these steps, one a line, for a second upload");
  option(command, "--ran", "KEY", options.ran,
         "With --pick: a step that the first upload ran; may be repeated");
}

void add_report_flags(CLI::App& command, plan::GenerateOptions& options) {
  add_generate_flags(command, options);
  command.add_flag("--worktree", options.plan.worktree, "Include uncommitted edits");
}

void add_explain_flags(CLI::App& command, review::ExplainOptions& options) {
  add_plan_flags(command, options.plan);
  command.add_flag("--worktree", options.plan.worktree, "Include uncommitted edits");
  option(command, "subjects", "STEP|TEST|PATH", options.subjects,
         "Keys or labels of steps, ids of tests, and paths from the repository's root")
      ->required();
}

void add_run_flags(CLI::App& command, job::RunOptions& options) {
  option(command, "--step", "KEY", options.step, "The step")->required();
  option(command, "--target", "NAME", options.target, "Its target")->envname("WHITTLE_TARGET");
  option(command, "--decision", "FILE", options.decision_file,
         "A saved decision (default: $WHITTLE_SKIPPED, or else decide now)")
      ->envname("WHITTLE_DECISION");
  option(command, "--record", "DIR", options.record, "Record the command into this folder")
      ->envname("WHITTLE_RECORD_TO");
  option(command, "--shard", "I/N", options.shard,
         "Which of the step's jobs this is, from 0 (default: Buildkite's parallel job)");
  command.add_flag("--tests", options.tests,
                   "With --record: record single tests, even if the decision is missing");
  add_plan_flags(command, options.plan);
  command.get_option("--variant")->envname("WHITTLE_VARIANT");
}

void add_job_flags(CLI::App& command, job::JobOptions& options) {
  option(command, "--decision", "FILE", options.run.decision_file, "The plan job's decision");
  option(command, "--record", "DIR", options.run.record, "Where to record, on a trusted branch");
  option(command, "--build-dir", "DIR", options.build_folders,
         "Only map these folders, into that of --record; may be repeated");
  command.add_flag("--after-map", options.after_map, "This is the part of the job after its map");
  command.add_flag("--shadow", options.run.plan.shadow,
                   "Leave nothing out, and record for `score`");
  add_plan_flags(command, options.run.plan);
  command.get_option("--head")->required();
}

void add_trial_flags(CLI::App& command, job::TryOptions& options) {
  option(command, "--commits", "N", options.commits, "How many to judge")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
  option(command, "--every", "N", options.every,
         "Also judge them by evidence that is recorded only every N commits")
      ->check(CLI::PositiveNumber);
  choice(command, "--format", options.format, {"text", "markdown", "json"}, "What to print");
  option(command, "--page", "FILE", options.page,
         "Where the page goes (default: .git/whittle/try.html)");
  option(command, "--keep", "DIR", options.kept,
         "Where the recording is kept (default: .git/whittle/try). With no command, it is judged "
         "again");
  option(command, "--build-dir", "DIR", options.build_folders,
         "A finished build that the command uses (default: those that it is seen to); may be "
         "repeated");
  option(command, "--build-seconds", "N", options.build_seconds,
         "How long to build past commits, in order to compare their builds; 0 for not at all")
      ->capture_default_str()
      ->check(CLI::Range(0, 1000000));
}

void add_score_flags(CLI::App& command, review::ScoreOptions& options) {
  option(command, "--decision", "FILE", options.decision_file, "The decision, as JSON")->required();
  option(command, "--results", "FILE", options.results,
         "JSON: {key: outcome}, GitHub's needs or jobs, or a Buildkite build; may be repeated");
  option(command, "--result", "KEY=OUTCOME", options.pairs,
         "One step's outcome: passed, failed or skipped; may be repeated");
  option(command, "--recordings", "DIR", options.recordings,
         "The build's recordings, which say which tests failed");
  option(command, "--evidence", "STORE", options.evidence,
         "The evidence store, which says what fails on the base too (default: the config's)");
  choice(command, "--format", options.format, {"text", "markdown", "json", "keys"},
         "What to print; keys lists the jobs whose outcomes are needed");
}

void add_savings_flags(CLI::App& command, review::SavingsOptions& options) {
  add_project_flags(command, options.project);
  option(command, "--evidence", "STORE", options.evidence,
         "The evidence store (default: the config's)");
  choice(command, "--format", options.format, {"text", "markdown", "html"}, "What to print");
}

void add_await_flags(CLI::App& command, job::AwaitOptions& options) {
  option(command, "--file", "PATH", options.files,
         "Must exist and not be empty, after the command; may be repeated");
  option(command, "--url", "URL", options.urls,
         "Must answer 200 with some content; may be repeated");
  option(command, "--interval", "TIME", options.interval, "Between tries")->capture_default_str();
  option(command, "--timeout", "TIME", options.timeout, "The deadline")->capture_default_str();
  option(command, "--give-up-on", "STATUS", options.hopeless,
         "An exit status of the command that ends the wait; may be repeated");
}

void add_check_flags(CLI::App& command, review::CheckOptions& options) {
  add_evidence_flags(command, options.plan);
  command.add_flag("--worktree", options.plan.worktree, "Include uncommitted edits");
  choice(command, "--format", options.format, {"text", "markdown", "json"}, "What to print");
}

void add_replay_flags(CLI::App& command, review::ReplayOptions& options) {
  add_evidence_flags(command, options.plan);
  auto* base =
      option(command, "--base", "REV", options.plan.base, "Replay the commits after this one");
  option(command, "--commits", "N", options.commits, "Or this many")
      ->capture_default_str()
      ->excludes(base);
  command.add_flag("--optional", options.plan.optional, "Let optional steps run");
  command.add_flag("--assume-fresh", options.assume_fresh,
                   "Estimate as if the evidence had been kept fresh throughout");
  choice(command, "--format", options.format, {"text", "markdown", "json", "html"},
         "What to print");
}

void add_init_flags(CLI::App& command, setup::InitOptions& options) {
  option(command, "--repo", "DIR", options.repo, "The repository");
  choice(command, "--platform", options.platform, platforms_with([](const ci::Platform& platform) {
           return !platform.setup.folder.empty();
         }),
         "Also write that platform's pipelines");
  auto* workflow = option(command, "--workflow", "FILE", options.workflows,
                          "Edit this GitHub workflow to call whittle; may be repeated")
                       ->excludes("--platform");
  option(command, "--action", "OWNER/REPO@REF", options.action,
         "Use this published action, and copy nothing into the project")
      ->needs(workflow);
  command.add_flag("--in-job", options.in_job, "Add no plan job and no conditions")
      ->needs(workflow);
}

void add_import_flags(CLI::App& command, collect::ImportOptions& options) {
  option(command, "--repo", "DIR", options.repo, "The repository");
  option(command, "--evidence", "STORE", options.evidence, "The evidence store")->required();
  option(command, "--kernel-map", "FILE", options.maps, "A kernel symbol map; may be repeated")
      ->allow_extra_args();
  auto* tables =
      option(command, "--kernel-table", "FILE", options.tables, "A kernel table; may be repeated")
          ->allow_extra_args();
  option(command, "--rocprof", "FILE", options.traces,
         "A kernel trace or statistics CSV of rocprofv3; may be repeated")
      ->allow_extra_args()
      ->excludes(tables);
  option(command, "--step", "KEY", options.step, "The step that was traced");
  option(command, "--commit", "REV", options.commit, "The commit that was traced (default: HEAD)");
}

void add_map_flags(CLI::App& mapper, build::MapOptions& mapping) {
  mapper.add_option("--repo", mapping.repo, "The sources; they need no .git if --commit is given")
      ->type_name("DIR");
  mapper.add_option("--config", mapping.config, "A config in place of the sources' .whittle.yaml")
      ->type_name("FILE");
  auto* folders = mapper
                      .add_option("--build-dir", mapping.build_folders,
                                  "A finished Ninja or Make build; may be repeated")
                      ->type_name("DIR");
  mapper
      .add_option("--reuse", mapping.reuse,
                  "Use this cached map for the commit, if its sources are unchanged")
      ->type_name("FILE")
      ->excludes(folders);
  mapper.add_option("--out", mapping.out, "Where to write the map")->type_name("FILE")->required();
  mapper.add_option("--target", mapping.target, "The target that the build is for");
  mapper.add_option("--commit", mapping.commit, "The commit that was built (default: HEAD)")
      ->type_name("SHA");
  mapper.add_flag("--strict", mapping.strict, "Exit 1 if the map is incomplete");
}

void add_collect_flags(CLI::App& collector, collect::CollectOptions& collecting) {
  add_project_flags(collector, collecting.project);
  collector
      .add_option("--evidence", collecting.evidence,
                  "The evidence store (default: the config's, or git:refs/whittle/evidence)")
      ->type_name("STORE");
  collector.add_option("--map", collecting.maps, "A build map; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  collector
      .add_option("--commit", collecting.commit,
                  "The commit that ran (default: the recordings', or HEAD)")
      ->type_name("REV");
  option(collector, "--save-misses", "FILE", collecting.misses_file,
         "Write as Markdown what failed though it would have been left out; empty if nothing did");
  collector.add_option("folders", collecting.folders, "Folders of recordings")->type_name("DIR");
}

void add_inspect_flags(CLI::App& command, collect::InspectOptions& options) {
  add_project_flags(command, options.project);
  option(command, "--step", "KEY", options.step, "The step that was recorded")->required();
  option(command, "folder", "DIR", options.folder, "The folder of recordings")->required();
}

std::vector<CommandWords> words_of(CLI::App& app) {
  std::vector<CommandWords> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandWords& words = commands.emplace_back(CommandWords{command->get_name(), {}, {}});
    for (const CLI::Option* flag : command->get_options()) {
      const std::string name =
          flag->get_lnames().empty() ? words.name : "--" + flag->get_lnames().front();
      if (name != words.name) words.flags.push_back(name);
      const std::string type = flag->get_type_name();
      const auto parts = split(type, ":{,}");
      if (contains(type, "{"))
        words.choices.emplace_back(name, Strings(parts.begin() + 1, parts.end()));
    }
    if (words.name == "audit")
      words.flags = {"--repo",  "--evidence",  "--caught",  "--minutes", "--seed",   "--kind",
                     "--build", "--build-dir", "--timeout", "--jobs",    "--results"};
    if (words.name == "record")
      words.flags = {"--step",    "--out",  "--shard",  "--job",   "--attempt",
                     "--variant", "--root", "--commit", "--tests", "--checkers"};
  }
  return commands;
}

class Commands {
 public:
  Commands()
      : app_("Prints a CI pipeline with only the steps that a change can affect.", "whittle") {
    app_.set_version_flag("--version", "whittle " WHITTLE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Examples:\n  whittle try -- pytest\n  whittle init\n  whittle report --base main\n  "
        "whittle generate | "
        "buildkite-agent pipeline upload");
    add(
        "try", "Estimate what the last commits would have run of the command after --",
        add_trial_flags,
        [this](job::TryOptions options) {
          options.command = command_;
          return job::try_out(options);
        },
        "whittle try -- pytest\n  whittle try -- ctest --test-dir build\n  whittle try --commits "
        "200");
    add("init", "Write a first config, and say what to do next", add_init_flags, setup::init,
        "whittle init --workflow .github/workflows/ci.yml\n  whittle init --platform buildkite");
    add("check", "Find dead patterns, dangling dependencies and gaps in the evidence",
        add_check_flags, review::check, "whittle check --worktree");
    add("generate", "Decide which steps run, and print the pipeline", add_generate_flags,
        plan::generate,
        "whittle generate | buildkite-agent pipeline upload\n  whittle generate --format github >> "
        "\"$GITHUB_OUTPUT\"\n  own-generator | whittle generate --apply-to -",
        {.plan = {}, .format = kUsualFormat});
    add("report", "Show what would run, and why", add_report_flags, plan::generate,
        "whittle report --base main --worktree", {.plan = {}, .format = "text"});
    add(
        "explain", "Say why a step or a test runs or not, or which steps a file would run",
        add_explain_flags,
        [](review::ExplainOptions options) {
          job::fall_back_on_last_command(options.plan);
          return review::explain(options);
        },
        "whittle explain --base main attention\n  whittle explain csrc/attention.cu");
    app_.add_subcommand("audit",
                        "Break the code at random, and check that all that fails is selected");
    add("replay", "Show what past commits would have run", add_replay_flags, review::replay,
        "whittle replay --commits 1000 --format html > replay.html");
    add("savings", "Show the minutes run and saved by week, the misses and the flaky tests",
        add_savings_flags, review::savings, "whittle savings --format html > savings.html");
    add("score", "Say whether a step that whittle would have skipped failed", add_score_flags,
        review::score, "whittle score --decision decision.json --result attention=failed");
    add(
        "run", "Run the command after --, unless its step is skipped", add_run_flags,
        [this](job::RunOptions options) {
          options.command = needed_command();
          return job::run(options);
        },
        "whittle run --step attention --decision decision.json -- pytest tests/attention");
    add(
        "job", "For the GitHub action: `run` for the job that the environment describes",
        add_job_flags,
        [this](job::JobOptions options) {
          options.run.command = needed_command();
          return job::run_this_job(std::move(options));
        },
        "whittle job --head \"$GITHUB_SHA\" --decision decision.json -- ./test.sh");
    add<bool>(
        "proposed", "Exit 0 in the build of a pull request or a merge queue, and else 1",
        [](CLI::App& /*command*/, bool& /*none*/) {},
        [](bool /*none*/) {
          Warnings ignored;
          return ci::current_build(nullptr, ignored).is_proposed_change ? 0 : 1;
        },
        "whittle proposed && echo pruned");
    add<job::TestOptions>(
        "test",
        "Run the tests of the command after -- that the edits since its last run can affect",
        [](CLI::App& command, job::TestOptions& options) {
          command.add_flag("--all", options.all, "Run every test");
        },
        [this](job::TestOptions options) {
          options.command = needed_command();
          return job::test(options);
        },
        "whittle test -- pytest tests");
    add(
        "await", "Wait for a file, a URL, or the command after -- to succeed", add_await_flags,
        [this](job::AwaitOptions options) {
          options.command = command_;
          return job::await(options);
        },
        "whittle await --file dist/wheel.whl --timeout 1h -- gh run download \"$GITHUB_RUN_ID\" -n "
        "wheel -D dist");
    add("map", "Write the map of a build tree", add_map_flags, build::map_build,
        "whittle map --build-dir build --out build.map.json.gz");
    app_.add_subcommand("record", "Run a command and record what it touches");
    add("inspect", "Say whether a job's recording is usable, and if not, what to do",
        add_inspect_flags, collect::inspect, "whittle inspect --step attention recordings");
    add("collect", "Publish recordings and maps as evidence", add_collect_flags, collect::publish,
        "whittle collect --map build.map.json.gz recordings");
    add("import", "Publish evidence made by vLLM's tools or by rocprofv3", add_import_flags,
        collect::import,
        "whittle import --evidence store --kernel-map map.json.gz --kernel-table table.json.gz\n  "
        "whittle import --evidence store --step conv --rocprof 123_kernel_trace.csv");
    add<std::string>(
        "completion", "Print a shell's completion script",
        [](CLI::App& command, std::string& shell) {
          choice(command, "shell", shell, {"bash", "zsh", "fish"}, "The shell")->required();
        },
        [this](const std::string& shell) {
          return print(completion_script(shell, words_of(app_))), 0;
        },
        "source <(whittle completion bash)");
    add<bool>(
        "schema", "Print the JSON Schema of .whittle.yaml",
        [](CLI::App& /*command*/, bool& /*none*/) {},
        [](bool /*none*/) { return print(setup::templates().at("schema.json")), 0; },
        "whittle schema > whittle.schema.json");
    for (const auto& [group, names] : kGroups) {
      for (const std::string_view name : split(names, " "))
        app_.get_subcommand(std::string(name))->group(group);
    }
  }

  int run_chosen(int argc, char** argv) {
    const bool takes_command =
        argc > 1 && has(Strings{"run", "job", "test", "try", "await"}, argv[1]);
    char** end = takes_command ? std::find(argv, argv + argc, std::string_view("--")) : argv + argc;
    if (end != argv + argc) command_.assign(end + 1, argv + argc);
    Strings names;
    for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    if (argc > 1 && argv[1][0] != '-' && !has(names, argv[1]))
      throw InputError(std::string("unknown command '") + argv[1] + "'" + suggest(argv[1], names));
    try {
      app_.parse(static_cast<int>(end - argv), argv);
    } catch (const CLI::Success& done) {
      return app_.exit(done);
    } catch (const CLI::ParseError& error) {
      const std::string command = argc > 1 && has(names, argv[1]) ? argv[1] + std::string(" ") : "";
      throw InputError(std::string(error.what()) + "; see whittle " + command + "--help");
    }
    if (!chosen_) throw InputError("a command is needed; see whittle --help");
    return chosen_();
  }

 private:
  template <class Options, class Action>
  void add(const char* name, const char* help, void (*add_flags)(CLI::App&, Options&),
           Action action, const char* examples, Options defaults = {}) {
    const auto options = std::make_shared<Options>(std::move(defaults));
    CLI::App& command = *app_.add_subcommand(name, help);
    command.footer(std::string("Examples:\n  ") + examples);
    command.callback(
        [this, options, action] { chosen_ = [options, action] { return action(*options); }; });
    add_flags(command, *options);
  }

  const Strings& needed_command() const {
    if (command_.empty()) throw InputError("there is no command after --");
    return command_;
  }

  CLI::App app_;
  Strings command_;  // after --
  std::function<int()> chosen_;
};

}  // namespace

const ci::Platform* platform_fed(const Strings& words) {
  if (words.empty() || (words[0] != "generate" && words[0] != "report")) return nullptr;
  std::string format = words[0] == "generate" ? kUsualFormat : "text";
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "--format") format = words[i];
    if (words[i].starts_with("--format=")) format = words[i].substr(9);
  }
  return ci::platform_named(has(formats(), format) ? format : kUsualFormat);
}

int dispatch(int argc, char** argv) { return Commands().run_chosen(argc, argv); }

}  // namespace whittle::cli

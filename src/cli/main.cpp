#include <unistd.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>

#include "cli/commands.h"
#include "emit/buildkite.h"

namespace whittle::cli {
namespace {

void add_project_flags(CLI::App& command, ProjectOptions& options) {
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

void add_generate_flags(CLI::App& command, GenerateOptions& options) {
  PlanOptions& plan = options.plan;
  add_project_flags(command, plan.project);
  command
      .add_option("--base", plan.base,
                  "What the change will merge into (default: from the CI's environment)")
      ->type_name("REV");
  command
      .add_option("--head", plan.head, "The change (default: from the CI's environment, or HEAD)")
      ->type_name("REV");
  command.add_option("--evidence", plan.evidence, "The evidence store (default: the config's)")
      ->type_name("STORE");
  command.add_option("--format", options.format, "What to print")
      ->check(CLI::IsMember({"buildkite", "github", "keys", "json", "markdown", "text"}))
      ->capture_default_str();
  command
      .add_option("--label", plan.labels,
                  "A pull-request label, such as ci-all or 'ci-level 2'; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--variant", plan.variant,
                     "Trust only recordings of this variant (default: the test level)");
  command.add_flag("--run-all", plan.run_all, "Run every step that is not optional");
  command.add_flag("--whole-files", plan.project.whole_files, "Do not narrow below the file");
  command.add_flag("--optional", plan.optional, "Let optional steps run");
  command.add_flag("--shadow", options.shadow,
                   "Let the declared paths decide; only the report shows whittle's choice");
  command.add_flag("--record", options.record,
                   "Record each step that runs, and add a step that collects the recordings");
  command.add_flag("--omit-skipped", options.omit_skipped,
                   "Delete skipped steps from the pipeline where that is safe");
}

// The recorder is a program of its own, so that a container needs none of this one's libraries.
[[noreturn]] void become_recorder(char** argv) {
  const std::string recorder =
      (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "whittle-record").string();
  execv(recorder.c_str(), argv);
  while (*argv != nullptr && std::string_view(*argv) != "--") ++argv;
  if (*argv == nullptr || argv[1] == nullptr) throw InputError(recorder + " is missing");
  log("running unrecorded: " + recorder + " is missing");
  execvp(argv[1], argv + 1);
  throw Error(std::string("cannot run ") + argv[1]);
}

// Whether stdout is bound for `buildkite-agent pipeline upload`, even if the flags do not parse.
bool feeds_agent(const Strings& words) {
  if (words.empty() || (words[0] != "generate" && words[0] != "report")) return false;
  std::string format = words[0] == "generate" ? "buildkite" : "text";
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "--format") format = words[i];
    if (words[i].starts_with("--format=")) format = words[i].substr(9);
  }
  return !has(Strings{"github", "keys", "json", "markdown", "text"}, format);
}

int run(int argc, char** argv) {
  CLI::App app("Prints a CI pipeline with only the steps that a change can affect.", "whittle");
  app.set_version_flag("--version", "whittle " WHITTLE_VERSION);
  app.require_subcommand(1);
  std::function<int()> chosen;
  const auto command = [&](const char* name, const char* help,
                           std::function<int()> action) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&chosen, action = std::move(action)] {
      chosen = action;
    });
  };

  GenerateOptions generating{.plan = {}, .format = "buildkite"};
  add_generate_flags(command("generate", "Decide which steps run, and print the pipeline",
                             [&] { return generate(generating); }),
                     generating);

  GenerateOptions reporting{.plan = {}, .format = "text"};
  CLI::App& report =
      command("report", "Show what would run, and why", [&] { return generate(reporting); });
  add_generate_flags(report, reporting);
  report.add_flag("--worktree", reporting.plan.worktree, "Include uncommitted edits");

  ImportOptions importing;
  CLI::App& vllm =
      command("import", "Publish evidence made by vLLM's tools", [&] { return import(importing); });
  vllm.add_option("--repo", importing.repo, "The repository")->type_name("DIR");
  vllm.add_option("--evidence", importing.evidence, "The evidence store")
      ->type_name("STORE")
      ->required();
  vllm.add_option("--kernel-map", importing.maps, "A kernel symbol map; may be repeated")
      ->type_name("FILE")
      ->required();
  vllm.add_option("--kernel-table", importing.tables, "A kernel table; may be repeated")
      ->type_name("FILE")
      ->required();

  MapOptions mapping;
  CLI::App& mapper =
      command("map", "Write the kernel map of a build tree", [&] { return map(mapping); });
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
                  "Stamp this cached map with the commit, if its sources are unchanged")
      ->type_name("FILE")
      ->excludes(folders);
  mapper.add_option("--out", mapping.out, "Where to write the map")->type_name("FILE")->required();
  mapper.add_option("--target", mapping.target, "The target that the build is for");
  mapper.add_option("--commit", mapping.commit, "The commit that was built (default: HEAD)")
      ->type_name("SHA");
  mapper.add_flag("--strict", mapping.strict, "Exit 1 if the map is incomplete");

  CollectOptions collecting;
  CLI::App& collector = command("collect", "Fold recordings and maps into evidence, and publish it",
                                [&] { return collect(collecting); });
  add_project_flags(collector, collecting.project);
  collector
      .add_option("--evidence", collecting.evidence,
                  "The evidence store (default: the config's, or git:refs/whittle/evidence)")
      ->type_name("STORE");
  collector.add_option("--map", collecting.maps, "A kernel map; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  collector
      .add_option("--commit", collecting.commit,
                  "The commit that ran (default: the recordings', or HEAD)")
      ->type_name("REV");
  collector.add_option("folders", collecting.folders, "Folders of recordings")->type_name("DIR");

  app.add_subcommand("record", "Run a command and record what it touches");
  if (argc > 1 && std::string_view(argv[1]) == "record") become_recorder(argv + 1);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see whittle --help");
  }
  return chosen();
}

int fail(const std::exception& error, int status, const Strings& words) {
  log(std::string("error: ") + error.what());
  if (feeds_agent(words)) std::fputs(emit::failing_pipeline(error.what()).c_str(), stdout);
  return status;
}

}  // namespace
}  // namespace whittle::cli

int main(int argc, char** argv) {
  try {
    return whittle::cli::run(argc, argv);
  } catch (const whittle::InputError& error) {
    return whittle::cli::fail(error, 2, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return whittle::cli::fail(error, 1, {argv + 1, argv + argc});
  }
}

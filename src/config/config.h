#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/path_set.h"
#include "base/yaml/node.h"

namespace whittle::config {

constexpr std::string_view kConfigFile = ".whittle.yaml";

struct ImageSpec {
  std::string name;
  std::string dockerfile;
  std::string context;
  std::string target;
  Strings other_targets;  // that a command may build too, if the file has them
  std::map<std::string, std::string> args;
  Strings built_by;
  std::string only_on;  // the target that this variant is for
  Strings not_on;       // the targets that have a variant of their own
  PathSet inputs;
  PathSet payload;
  yaml::Node written;  // where the user wrote it; absent for a pack's, whose steps need not exist

  // A step with no target may use any variant.
  bool serves(const std::string& step_target) const {
    return step_target.empty() ||
           (only_on.empty() ? !has(not_on, step_target) : only_on == step_target);
  }
};

struct Target {
  std::string name;
  std::string backend;  // "cuda", "rocm", "none", or "" if not given
  bool enabled = true;
  Strings features;
  yaml::Node agents;
  yaml::Node env;
  yaml::Node runs_on;
  yaml::Node container;
  PathSet ignore;
};

// What a `job_dirs` pipeline leaves to its own generator.
struct Dialect {
  std::string file;
  std::string workspace;    // where jobs see the checkout
  std::string working_dir;  // of steps in a file that has `depends_on`
  std::string backend;
  std::map<std::string, std::string> mirrors;  // a mirror's name, to its back end
  PathSet always;                              // step keys
  PathSet docs;
};

struct Generated {
  PathPattern outputs;
  Strings inputs;
};

struct EvidenceSettings {
  std::string store;
  PathSet branches;  // that may publish, beside the default one
  int max_days = 14;
  bool lenient = false;
};

// Parts of absolute paths. One that starts with `*` may stand anywhere, and any other at the start.
struct PathParts {
  Strings parts;

  bool match(std::string_view path) const;
};

// What is known of the programs and places that are no project's own.
struct Known {
  PathParts system;       // comes with the operating system or a toolkit
  PathParts tools;        // where installers keep toolchains, and tools their caches
  PathParts bookkeeping;  // follows its sources, or is written and never acted on
  PathParts tool_state;   // may steer a tool's next run, but is no product
  Strings show_output;    // programs that only pass on what they read
  Strings shells;
  Strings branch_questions;  // words by which a file asks git for the branch
  PathSet version_stamps;    // files that ask only to name a version
};

// The first of the words that the text has outside a comment; or "".
std::string_view first_named(const Strings& words, std::string_view text);

// The user's config on top of its rule packs.
struct Config {
  Strings pipelines;
  PathSet run_all;
  PathSet user_run_all;  // a part of `run_all`
  PathSet user_ignore;
  PathSet pack_ignore;
  PathSet inert;            // no build makes anything of these that a test uses
  PathSet data;             // nor of these, unless the step uses something that was built elsewhere
  PathSet build_files;      // a comparison of builds shows all that a change of these does
  Strings more_checkers;    // beside those of the default pack, which the recorder is built with
  Strings lint_tables;      // of pyproject.toml, under `tool`
  Strings event_variables;  // that tell a pull request from main
  std::optional<std::vector<ImageSpec>> images;  // if not given, every Dockerfile counts
  std::vector<Target> targets;
  std::vector<Generated> generated;
  Strings harmless;  // programs that the recorder need not follow
  std::map<std::string, PathSet, std::less<>>
      reads;                               // all that such a program reads, if it reads some
  PathSet setup_only;                      // plugins and actions that only set a job up, or upload
  yaml::Node actions = yaml::Node::map();  // what is known of GitHub's, by name
  yaml::Node jobs;                         // the options of workflows' jobs, by key
  bool tests = false;        // single tests are selected, unless a step says otherwise
  Strings pure;              // Python callables, or modules of them, that only give a value
  bool follow_links = true;  // finding them costs a walk of the whole tree
  Known known;
  EvidenceSettings evidence;
  Dialect dialect;

  bool ignores(std::string_view path) const {
    return user_ignore.match(path) != nullptr || pack_ignore.match(path) != nullptr;
  }
  // The first of `event_variables` that the text names; or "".
  std::string_view event_variable_in(std::string_view text) const {
    return first_named(event_variables, text);
  }
  const Target* target(std::string_view name) const;
};

// `user` is the parsed config file, or absent. `pipelines` overrides its list; with neither, the
// usual places in `tree` are tried. Throws InputError.
Config load(const yaml::Node& user, const Strings& pipelines, const Tree& tree);

// The bytes of a config or pipeline file of `tree`. Throws InputError.
std::string read_yaml_text(const Tree& tree, const std::string& path);

// Throws InputError.
yaml::Node parse(const std::string& name, std::string_view text);

// A config that only names its pipeline.
std::string text_naming(const Strings& pipelines);

// A config's text, with `file` among its pipelines, or in place of `replaced` if that is the only
// one. Throws InputError.
std::string with_pipeline(const std::string& text, const std::string& file,
                          const std::string& replaced);

// A config that selects the tests of one command, with what `user` says of paths and programs.
std::string text_for_one_command(const yaml::Node& user, const Strings& ignore);

// The config that `tree` has at `path`; absent if there is none. Throws InputError.
yaml::Node read_file(const Tree& tree, const std::string& path);

// Compiles a string or list of strings. Throws InputError.
std::vector<PathPattern> read_patterns(const yaml::Node& node, std::string_view what,
                                       PathPattern (*compile)(std::string_view));

}  // namespace whittle::config

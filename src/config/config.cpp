#include "config/config.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "base/error.h"
#include "base/path.h"
#include "base/unicode.h"
#include "base/yaml/editor.h"
#include "base/yaml/parse.h"
#include "base/yaml/write.h"
#include "config/packs.h"

namespace whittle::config {
namespace {

using yaml::Node;

std::string read_path(const Node& node, std::string_view what) {
  const auto path = normal_path(node.as_string(what));
  if (!path || node.text().starts_with('/')) {
    node.fail(fmt::format("{} must be a path inside the repository", what));
  }
  return *path;
}

std::string read_choice(const Node& node, std::string_view what, const Strings& choices) {
  const std::string& word = node.as_string(what);
  if (node.has_value() && !has(choices, word)) {
    node.fail(fmt::format("unknown {} '{}'{}", what, word, suggest(word, choices)));
  }
  return word;
}

std::string read_backend(const Node& node) {
  return read_choice(node, "backend", {"cuda", "rocm", "none"});
}

void add_patterns(PathSet& set, const Node& node, std::string_view what) {
  for (auto& pattern : read_patterns(node, what, PathPattern::glob_or_folder)) {
    set.include.push_back(std::move(pattern));
  }
}

void add_names(Strings& names, const Node& layer, const char* key) {
  for (std::string& name : layer[key].as_strings(key)) {
    if (!name.empty()) names.push_back(std::move(name));
  }
}

template <class T>
void replace_or_add(std::vector<T>& list, T item) {
  Budget::spend(10'000 + 200 * list.size());
  std::erase_if(list, [&](const T& other) { return other.name == item.name; });
  list.push_back(std::move(item));
}

ImageSpec read_image(const Node& name, const Node& node) {
  node.expect_keys("an image", {"dockerfile", "context", "target", "args", "built_by", "inputs",
                                "payload", "targets"});
  ImageSpec image;
  image.name = name.text();
  image.context = read_path(node["context"], "context");
  image.dockerfile = node["dockerfile"].has_value() ? read_path(node["dockerfile"], "dockerfile")
                                                    : join_path(image.context, "Dockerfile");
  image.target = node["target"].as_string("target");
  for (const auto& [key, value] : node["args"].expect_map("args").entries()) {
    image.args[key.text()] = value.as_string("an argument");
  }
  image.built_by = node["built_by"].as_strings("built_by");
  add_patterns(image.inputs, node["inputs"], "inputs");
  add_patterns(image.payload, node["payload"], "payload");
  return image;
}

std::vector<ImageSpec> read_variants(const Node& name, const Node& node, ImageSpec& plain) {
  std::vector<ImageSpec> variants;
  for (const auto& [target, own] : node["targets"].expect_map("an image's targets").entries()) {
    own.expect_keys("an image's target", {"dockerfile", "context", "target", "args", "inputs"});
    const Node args = node["args"].has_value()
                          ? node["args"].overlaid(own["args"].expect_map("args"))
                          : own["args"];
    const Node merged = node.overlaid(own);
    ImageSpec& variant = variants.emplace_back(
        read_image(name, args.has_value() ? merged.with("args", args) : merged));
    add_patterns(variant.inputs, node["inputs"], "inputs");
    variant.only_on = target.text();
    plain.not_on.push_back(target.text());
  }
  return variants;
}

Target read_target(const Node& name, const Node& node) {
  node.expect_keys("a target", {"backend", "enabled", "features", "agents", "env", "runs_on",
                                "container", "ignore"});
  Target target;
  target.name = name.text();
  for (const char c : target.name) {
    if (!is_word(c) && c != '-')
      name.fail("a target's name may hold only letters, digits, _ and -");
  }
  target.backend = read_backend(node["backend"]);
  target.enabled = node["enabled"].as_bool("enabled", true);
  target.features = node["features"].as_strings("features");
  target.agents = node["agents"];
  target.env = node["env"].expect_map("env");
  target.runs_on = node["runs_on"];
  target.container = node["container"];
  add_patterns(target.ignore, node["ignore"], "ignore");
  return target;
}

Dialect read_dialect(const Node& node) {
  node.expect_keys("dialect",
                   {"file", "workspace", "working_dir", "backend", "mirrors", "always", "docs"});
  Dialect dialect;
  dialect.file = read_path(node["file"], "file");
  dialect.workspace = node["workspace"].as_string("workspace");
  dialect.working_dir = node["working_dir"].as_string("working_dir");
  dialect.backend = read_backend(node["backend"]);
  for (const auto& [name, backend] : node["mirrors"].expect_map("mirrors").entries()) {
    dialect.mirrors[name.text()] = read_backend(backend);
  }
  add_patterns(dialect.always, node["always"], "always");
  add_patterns(dialect.docs, node["docs"], "docs");
  return dialect;
}

void read_evidence(const Node& node, EvidenceSettings& settings) {
  node.expect_keys("evidence", {"store", "branches", "max_days", "drift"});
  for (auto& pattern : read_patterns(node["branches"], "branches", PathPattern::glob))
    settings.branches.include.push_back(std::move(pattern));
  if (node["store"].has_value()) settings.store = node["store"].as_string("store");
  settings.max_days = node["max_days"].as_int("max_days", settings.max_days, 0, 36500);
  if (node["drift"].has_value()) {
    settings.lenient = read_choice(node["drift"], "drift", {"strict", "lenient"}) == "lenient";
  }
}

void read_known(const Node& node, Known& known) {
  node.expect_keys("known", {"system", "tools", "bookkeeping", "tool_state", "show_output",
                             "shells", "branch_questions", "version_stamps"});
  const auto add = [&](const char* key, Strings& list) {
    for (const Node& item : node[key].as_scalars(key)) {
      if (item.text().empty()) item.fail(fmt::format("{} cannot hold an empty entry", key));
      list.push_back(item.text());
    }
  };
  add("system", known.system.parts);
  add("tools", known.tools.parts);
  add("bookkeeping", known.bookkeeping.parts);
  add("tool_state", known.tool_state.parts);
  add("show_output", known.show_output);
  add("shells", known.shells);
  add("branch_questions", known.branch_questions);
  add_patterns(known.version_stamps, node["version_stamps"], "version_stamps");
}

// Lists add up, and a later layer replaces an image or target of the same name.
void add_layer(const Node& layer, bool from_user, Config& config) {
  layer.expect_keys(
      "the config",
      {"pipeline",     "rules",           "run_all",     "ignore",   "images",      "generated",
       "targets",      "evidence",        "harmless",    "reads",    "setup_only",  "dialect",
       "follow_links", "tests",           "pure",        "jobs",     "actions",     "inert",
       "data",         "event_variables", "build_files", "checkers", "lint_tables", "known"});
  if (from_user) config.jobs = layer["jobs"].expect_map("jobs");
  config.actions = config.actions.overlaid(layer["actions"].expect_map("actions"));
  add_patterns(config.run_all, layer["run_all"], "run_all");
  if (from_user) add_patterns(config.user_run_all, layer["run_all"], "run_all");
  add_patterns(from_user ? config.user_ignore : config.pack_ignore, layer["ignore"], "ignore");
  add_patterns(config.inert, layer["inert"], "inert");
  add_patterns(config.data, layer["data"], "data");
  for (auto& pattern : read_patterns(layer["build_files"], "build_files", PathPattern::glob))
    config.build_files.include.push_back(std::move(pattern));
  add_names(config.event_variables, layer, "event_variables");
  add_names(config.harmless, layer, "harmless");
  add_names(config.lint_tables, layer, "lint_tables");
  add_names(config.pure, layer, "pure");
  for (const Node& name : layer["checkers"].as_scalars("checkers")) {
    if (name.text().empty() || any(name.text(), [](char c) {
          return !is_word(c) && !contains(".-+", {&c, 1});
        }))
      name.fail("a checker is the file name of a program, such as mypy");
    if (!has(packs()["defaults"]["checkers"].as_strings("checkers"), name.text()))
      config.more_checkers.push_back(name.text());
  }
  if (layer["images"].has_value() && !config.images) config.images.emplace();
  for (const auto& [name, node] : layer["images"].expect_map("images").entries()) {
    ImageSpec image = read_image(name, node);
    if (from_user) image.written = node;
    const std::vector<ImageSpec> variants = read_variants(name, node, image);
    replace_or_add(*config.images, std::move(image));
    config.images->insert(config.images->end(), variants.begin(), variants.end());
  }
  for (const auto& [name, node] : layer["targets"].expect_map("targets").entries()) {
    replace_or_add(config.targets, read_target(name, node));
  }
  for (const auto& [outputs, inputs] : layer["generated"].expect_map("generated").entries()) {
    Generated rule{read_patterns(outputs, "generated", PathPattern::glob).front(), {}};
    for (const Node& input : inputs.as_scalars("inputs"))
      rule.inputs.push_back(read_path(input, "an input"));
    if (rule.inputs.empty()) outputs.fail("a generated file needs at least one input");
    config.generated.push_back(std::move(rule));
  }
  for (auto& pattern : read_patterns(layer["setup_only"], "setup_only", PathPattern::glob))
    config.setup_only.include.push_back(std::move(pattern));
  for (const auto& [program, paths] : layer["reads"].expect_map("reads").entries())
    config.reads[program.text()].include =
        read_patterns(paths, "reads", PathPattern::glob_or_folder);
  read_known(layer["known"], config.known);
  read_evidence(layer["evidence"], config.evidence);
  config.tests = layer["tests"].as_bool("tests", config.tests);
  config.follow_links = layer["follow_links"].as_bool("follow_links", config.follow_links);
  if (layer["dialect"].has_value()) config.dialect = read_dialect(layer["dialect"]);
}

Strings find_pipelines(const Node& user, const Tree& tree) {
  Strings files;
  for (const Node& file : user["pipeline"].as_scalars("pipeline")) {
    files.push_back(read_path(file, "pipeline"));
    const Strings route = tree.route(files.back());
    if (route.empty())
      file.fail(file.text() + " is a link that leads out of the repository, or nowhere");
    if (!tree.exists(route.back())) file.fail("there is no file " + file.text());
  }
  if (!files.empty()) return files;
  Strings usual{".buildkite/pipeline.yml", ".buildkite/pipeline.yaml", ".buildkite/pipeline.json"};
  const Node all = packs();
  for (const auto& [name, pack] : all.entries()) {
    if (pack["dialect"].has_value()) usual.push_back(pack["dialect"]["file"].text());
  }
  for (const std::string& file : usual) {
    if (tree.leads_to_entry(file)) return {file};
  }
  return {};
}

}  // namespace

bool PathParts::match(std::string_view path) const {
  return any(parts, [&](std::string_view part) {
    return part.starts_with('*') ? contains(path, part.substr(1)) : path.starts_with(part);
  });
}

std::string_view first_named(const Strings& words, std::string_view text) {
  for (const std::string& name : words) {
    for (size_t at = 0; (at = text.find(name, at)) != std::string_view::npos;) {
      const bool in_comment = trim(text.substr(text.rfind('\n', at) + 1)).starts_with("# ");
      at += name.size();
      if (!in_comment && (at == text.size() || !is_word(text[at]))) return name;
    }
  }
  return "";
}

const Target* Config::target(std::string_view name) const {
  for (const Target& candidate : targets) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

std::string read_yaml_text(const Tree& tree, const std::string& path) {
  try {
    if (auto text = tree.read(path, limits::kYamlBytes)) return std::move(*text);
  } catch (const TooLarge& error) {
    throw InputError(path, 1, error.what());
  }
  throw InputError(path, 1,
                   tree.route(path).empty()
                       ? "it is a link that leads out of the repository, or nowhere"
                       : "cannot read the file: the commit or this clone lacks it");
}

Node parse(const std::string& name, std::string_view text) { return yaml::parse(name, text); }

std::string text_naming(const Strings& pipelines) {
  std::vector<Node> names;
  for (const std::string& file : pipelines) names.push_back(Node::string(file));
  return yaml::write(Node::map().with("pipeline", Node::list(names)));
}

std::string with_pipeline(const std::string& text, const std::string& file,
                          const std::string& replaced) {
  yaml::Editor editor(std::string(kConfigFile), text);
  const Strings listed = editor.root()["pipeline"].as_strings("pipeline");
  if (has(listed, file)) return text;
  if (!editor.root().has_value()) return editor.text() + text_naming({file});
  if ((listed == Strings{replaced} && !editor.set({"pipeline"}, "[]")) ||
      !editor.add_to_list({"pipeline"}, file))
    editor.root().fail("cannot edit this file; add " + file + " under `pipeline` by hand");
  return editor.text();
}

std::string text_for_one_command(const Node& user, const Strings& ignore) {
  Node config = Node::map().with("tests", Node::boolean(true)).with("images", Node::map());
  for (const char* key : {"run_all", "ignore", "inert", "data", "harmless", "reads", "pure",
                          "checkers", "lint_tables", "build_files", "known"}) {
    if (user[key].has_value()) config = config.with(key, user[key]);
  }
  std::vector<Node> ignored = config["ignore"].as_scalars("ignore");
  for (const std::string& pattern : ignore) ignored.push_back(Node::string(pattern));
  return yaml::write(ignore.empty() ? config : config.with("ignore", Node::list(ignored)));
}

Node read_file(const Tree& tree, const std::string& path) {
  return tree.leads_to_entry(path) ? yaml::parse(path, read_yaml_text(tree, path)) : Node();
}

std::vector<PathPattern> read_patterns(const Node& node, std::string_view what,
                                       PathPattern (*compile)(std::string_view)) {
  std::vector<PathPattern> patterns;
  for (const Node& item : node.as_scalars(what)) {
    try {
      patterns.push_back(compile(item.text()));
    } catch (const Error& error) {
      item.fail(
          fmt::format("bad pattern '{}' in {}: {}", shorten(item.text(), 100), what, error.what()));
    }
  }
  return patterns;
}

Config load(const Node& user, const Strings& pipelines, const Tree& tree) {
  const Budget budget;
  Config config;
  config.pipelines = pipelines.empty() ? find_pipelines(user, tree) : pipelines;
  const Node all = packs();
  Strings known;
  Strings chosen{"defaults"};
  for (const auto& [name, pack] : all.entries()) {
    known.push_back(name.text());
    const Node& dialect = pack["dialect"];
    if (!dialect.has_value() || !has(config.pipelines, dialect["file"].text())) continue;
    chosen.push_back(name.text());
    config.dialect = read_dialect(dialect);  // needed to read the pipeline, whatever `rules` says
  }
  if (user["rules"].present()) chosen.clear();
  for (const Node& name : user["rules"].as_scalars("rules")) {
    chosen.push_back(read_choice(name, "rule pack", known));
  }
  for (const std::string& name : chosen) add_layer(all[name], false, config);
  add_layer(user, true, config);
  Strings targets;
  for (const Target& target : config.targets) targets.push_back(target.name);
  for (const auto& [name, image] : user["images"].entries()) {
    for (const auto& [target, own] : image["targets"].entries())
      read_choice(target, "target", targets);
  }
  return config;
}

}  // namespace whittle::config

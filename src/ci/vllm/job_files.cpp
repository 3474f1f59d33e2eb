#include "ci/vllm/job_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "base/unicode.h"
#include "base/yaml/write.h"
#include "ci/options.h"

namespace whittle::ci::vllm {
namespace {

using buildkite::Draft;
using buildkite::Item;
using buildkite::refuse_other_case;
using buildkite::Step;
using yaml::Node;

// As vLLM's generator does it, so that the keys agree.
std::string key_from_label(std::string_view label) {
  std::string key;
  for (const char c : lower(label)) {
    if (c != '(' && c != ')' && c != '%') key += contains(" ,+:./", {&c, 1}) ? '-' : c;
  }
  return key;
}

PathSet read_run_all(const Node& index, Warnings& warnings) {
  PathSet set;
  for (const bool include : {true, false}) {
    for (const Node& item :
         index[include ? "run_all_patterns" : "run_all_exclude_patterns"].as_scalars("a pattern")) {
      try {
        (include ? set.include : set.exclude).push_back(PathPattern::regex(item.text()));
      } catch (const Unjudgeable&) {
        throw;
      } catch (const Error& error) {
        if (include) set.include.push_back(PathPattern::glob("**"));
        warnings.push_back(fmt::format("{}: cannot use the pattern '{}', so more steps run: {}",
                                       item.where(), shorten(item.text(), 100), error.what()));
      }
    }
  }
  return set;
}

// The keys that Buildkite itself knows. The others are for vLLM's generator.
Node buildkite_attributes(const Node& job) {
  static const Strings known{"label",      "key",     "commands",       "command",
                             "depends_on", "env",     "parallelism",    "timeout_in_minutes",
                             "soft_fail",  "retry",   "concurrency",    "concurrency_group",
                             "agents",     "plugins", "artifact_paths", "priority",
                             "if",         "skip"};
  std::vector<yaml::Entry> kept;
  for (const yaml::Entry& entry : job.entries()) {
    if (entry.value.has_value() && has(known, entry.key.text())) kept.push_back(entry);
  }
  return Node::map(std::move(kept), job.place());
}

Node mirror_of(const Node& job, const std::string& name, const Node& overrides) {
  Node mirror = job.without("depends_on")
                    .without("agent_tags")
                    .without("timeout_in_minutes")
                    .overlaid(overrides.expect_map("a mirror"));
  std::vector<Node> paths =
      overrides["source_file_dependencies"].as_scalars("source_file_dependencies");
  for (const Node& path : job["source_file_dependencies"].as_scalars("source_file_dependencies"))
    paths.push_back(path);
  if (job["env"].has_value()) mirror = mirror.with("env", job["env"].overlaid(overrides["env"]));
  if (!overrides["label"].has_value()) {
    mirror = mirror.with("label", Node::string(fmt::format("{} ({})", job["label"].text(), name)));
  }
  return mirror.with("source_file_dependencies", Node::list(paths))
      .with("key", Node::string(name + "-" + job["key"].text()));
}

class JobFileReader {
 public:
  JobFileReader(Draft& draft, const Node& index)
      : draft_(draft),
        dialect_(draft.config.dialect),
        run_all_(read_run_all(index, draft.warnings)) {}

  void read(const std::string& path, const Node& file) {
    const Node& jobs = file.expect_map("a job file")["steps"];
    refuse_other_case(file, {"steps", "depends_on"});
    if (jobs.has_value() && !jobs.is_list()) jobs.fail("steps must be a list");
    const bool inherits = !file["depends_on"].as_strings("depends_on").empty();
    const std::string group =
        file["group"].has_value() ? file["group"].as_string("group") : "ungrouped";
    for (Node job : jobs.items()) {
      refuse_other_case(
          job, {"whittle", "source_file_dependencies", "depends_on", "commands", "mirror"});
      if (!job["label"].is_scalar()) job.fail("a step needs a label");
      if (!job["key"].has_value())
        job = job.with("key", Node::string(key_from_label(job["label"].text())));
      if (inherits && job["depends_on"].as_strings("depends_on").empty())
        job = job.with("depends_on", file["depends_on"]);
      if (inherits && !job["working_dir"].has_value())
        job = job.with("working_dir", Node::string(dialect_.working_dir));
      const std::string watched = inherits ? path : "";
      add(job.without("mirror"), group, dialect_.backend, watched);
      for (const auto& [name, overrides] : job["mirror"].expect_map("mirror").entries()) {
        const auto backend = dialect_.mirrors.find(name.text());
        if (!overrides.has_value()) continue;
        add(mirror_of(job.without("mirror"), name.text(), overrides), group,
            backend == dialect_.mirrors.end() ? "" : backend->second, watched);
      }
    }
  }

 private:
  std::vector<Item>& members_of(const std::string& group) {
    std::vector<Item>& items = draft_.pipeline.items;
    const auto found = std::find_if(items.begin(), items.end(), [&](const Item& item) {
      return item.kind == Item::Kind::Group && item.attributes["group"].text() == group;
    });
    if (found != items.end()) return found->members;
    Item& item = items.emplace_back();
    item.kind = Item::Kind::Group;
    item.attributes = Node::map().with("group", Node::string(group));
    return item.members;
  }

  std::string folder_of(const Node& job) const {
    const std::string& folder = job["working_dir"].as_string("working_dir");
    if (is_at_or_below(folder, dialect_.workspace))
      return clamped_path(relative_to(folder, dialect_.workspace));
    return folder.starts_with('/') ? "" : clamped_path(folder);
  }

  void add(const Node& job, const std::string& group, const std::string& backend,
           const std::string& watched) {
    Item item;
    item.key = job["key"].as_string("key");
    Step step;
    step.group = group;
    step.backend = backend;
    step.paths.docs = dialect_.docs;
    step.definition = yaml::digest(job);
    step.options.optional = job["optional"].as_bool("optional", false);
    if (dialect_.always.match(item.key) != nullptr) {
      step.options.always = true;
      step.options.optional = false;
    }
    step.options = read_options(job["whittle"], step.options, draft_.config);

    PathSet own;
    for (const std::string& path :
         job["source_file_dependencies"].as_strings("source_file_dependencies")) {
      const bool veto = path.starts_with('!');
      (veto ? own.exclude : own.include).push_back(PathPattern::prefix(path.substr(veto ? 1 : 0)));
    }
    if (!watched.empty()) own.include.push_back(PathPattern::prefix(watched));
    step.paths.declared.emplace(2);
    step.paths.declared->front() = std::move(own);
    step.paths.declared->back() = run_all_;

    step.folder = folder_of(job);
    step.attributes = buildkite_attributes(job);
    const Node& device = job["device"];
    Node agents = job["agent_tags"].expect_map("agent_tags");
    if (const config::Target* target = draft_.config.target(device.as_string("device"))) {
      place_on_target(step, *target);
    } else if (device.has_value()) {
      agents = Node::map().with("queue", device).overlaid(agents);
    }
    if (agents.has_value()) {
      step.attributes = step.attributes.with(
          "agents", buildkite::agents_as_map(step.attributes["agents"]).overlaid(agents));
    }
    add_step(draft_, std::move(step), item, members_of(group));
  }

  Draft& draft_;
  const config::Dialect& dialect_;
  PathSet run_all_;
};

}  // namespace

void read_job_files(Draft& draft, const Node& index, const Documents& jobs) {
  JobFileReader reader(draft, index);
  for (const auto& [path, file] : jobs) reader.read(path, file);
}

}  // namespace whittle::ci::vllm

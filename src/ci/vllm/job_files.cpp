#include "ci/vllm/job_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"
#include "base/unicode.h"
#include "base/yaml/write.h"
#include "ci/options.h"
#include "ci/vllm/copies.h"

namespace whittle::ci::vllm {
namespace {

using buildkite::Item;
using buildkite::PipelineBuilder;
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

// A key that is not listed may be a new reason to run.
constexpr std::string_view kIndexKeys =
    "name job_dirs run_all_patterns run_all_exclude_patterns amd_run_all_patterns "
    "amd_run_all_exclude_patterns "
    "cuda_only_run_all_patterns registries repositories github_repo_name automatic_shard_default";
constexpr std::string_view kFileKeys = "group steps depends_on";
constexpr std::string_view kBuildkiteKeys =
    "label key commands command depends_on env parallelism timeout_in_minutes soft_fail retry "
    "concurrency "
    "concurrency_group agents plugins artifact_paths priority if skip";
constexpr std::string_view kGeneratorKeys =
    "source_file_dependencies optional autorun_on_main device dind group working_dir no_plugin "
    "mount_buildkite_agent "
    "agent_tags num_devices num_gpus gpu num_nodes no_gpu torch_nightly automatic_shard whittle";

// `prefix` tells the sets of patterns apart.
PathSet read_run_all(const Node& index, const std::string& prefix, Warnings& warnings) {
  PathSet set;
  for (const bool include : {true, false}) {
    for (const Node& item :
         index[prefix + (include ? "run_all_patterns" : "run_all_exclude_patterns")].as_scalars(
             "a pattern")) {
      try {
        (include ? set.include : set.exclude).push_back(PathPattern::regex(item.text()));
      } catch (const UntrustedDiff&) {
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
  std::vector<yaml::Entry> kept;
  for (const yaml::Entry& entry : job.entries()) {
    if (entry.value.has_value() && is_one_of(entry.key.text(), kBuildkiteKeys))
      kept.push_back(entry);
  }
  return Node::map(std::move(kept), job.place());
}

class JobFileReader {
 public:
  JobFileReader(PipelineBuilder& draft, const Node& index)
      : draft_(draft),
        dialect_(draft.config.dialect),
        run_all_(read_run_all(index, "", draft.warnings)),
        amd_run_all_(read_run_all(index, "amd_", draft.warnings)),
        cuda_run_all_(read_run_all(index, "cuda_only_", draft.warnings)),
        understood_(understands(index, {kIndexKeys}, "every step")) {}

  void read(const std::string& path, const Node& file) {
    const Node& jobs = file.expect_map("a job file")["steps"];
    refuse_other_case(file, {"steps", "depends_on"});
    if (jobs.has_value() && !jobs.is_list()) jobs.fail("steps must be a list");
    const bool inherits = !file["depends_on"].as_strings("depends_on").empty();
    const std::string group =
        file["group"].has_value() ? file["group"].as_string("group") : "ungrouped";
    const bool understood = understands(file, {kFileKeys}, "each step of its file") && understood_;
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
      for (const Copy& copy : copies_of(job, dialect_)) add(copy, group, watched, understood);
    }
  }

 private:
  bool understands(const Node& map, std::initializer_list<std::string_view> known,
                   std::string_view affected) {
    bool all = true;
    for (const auto& [key, value] : map.entries()) {
      const std::string& name = key.text();
      if (any(known, [&](auto keys) { return is_one_of(name, keys); })) continue;
      all = false;
      if (warned_.insert(name).second) {
        draft_.warnings.push_back(
            fmt::format("{}: whittle does not know the key '{}', so {} always runs", key.where(),
                        shorten(name, 100), affected));
      }
    }
    return all;
  }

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

  void add(const Copy& copy, const std::string& group, const std::string& watched,
           bool understood) {
    const Node& job = copy.job;
    Item item;
    item.key = job["key"].as_string("key");
    Step step;
    step.group = group;
    step.backend = copy.backend;
    step.paths.docs = dialect_.docs;
    step.definition = yaml::digest(job);
    step.options.optional = job["optional"].as_bool("optional", false);
    if (dialect_.always.match(item.key) != nullptr) {
      step.options.always = true;
      step.options.optional = false;
    }
    step.options = read_options(job["whittle"], step.options, draft_.config);
    step.options.wanted_on_main = job["autorun_on_main"].as_bool("autorun_on_main", false);
    if (!understands(job, {kBuildkiteKeys, kGeneratorKeys}, "each step that has it") ||
        !understood) {
      step.options.always = true;
      step.paths.docs = {};
    }

    PathSet own;
    for (const std::string& path :
         job["source_file_dependencies"].as_strings("source_file_dependencies")) {
      const bool veto = path.starts_with('!');
      (veto ? own.exclude : own.include).push_back(PathPattern::prefix(path.substr(veto ? 1 : 0)));
    }
    if (!watched.empty()) own.include.push_back(PathPattern::prefix(watched));
    auto& declared = step.paths.declared.emplace();
    declared.push_back(std::move(own));
    if (const PathSet& more = copy.amd ? amd_run_all_ : cuda_run_all_; !more.include.empty())
      declared.push_back(more);
    declared.push_back(run_all_);
    step.paths.shared = declared.size() - 1;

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

  PipelineBuilder& draft_;
  const config::Dialect& dialect_;
  PathSet run_all_;
  PathSet amd_run_all_;
  PathSet cuda_run_all_;
  std::set<std::string> warned_;
  bool understood_;
};

}  // namespace

void read_job_files(PipelineBuilder& draft, const Node& index, const Documents& jobs) {
  JobFileReader reader(draft, index);
  for (const auto& [path, file] : jobs) reader.read(path, file);
}

}  // namespace whittle::ci::vllm

#include "ci/github/ci_scripts.h"

#include "base/limits.h"
#include "base/path.h"
#include "base/yaml/parse.h"
#include "base/yaml/write.h"
#include "ci/github/actions.h"
#include "ci/github/markers.h"
#include "ci/github/triggers.h"
#include "ci/github/workflows.h"

namespace whittle::ci::github {
namespace {

using Kind = select::CiScriptUse::Kind;
using yaml::Node;

class Reader {
 public:
  explicit Reader(CiScripts& ci_scripts) : ci_scripts_(ci_scripts) {}

  // A workflow, or an action's metadata.
  void read(const std::string& path, const std::string& text) {
    if (!used_.insert(path).second) return;
    std::string script;
    try {
      for (const Node& document : yaml::parse_all(path, text, yaml::RepeatedKeys::LastWins)) {
        for (const char* key : {"env", "jobs", "runs"}) walk(document[key], script);
        for (const auto& [id, job] : document["jobs"].entries()) {
          if (contains(yaml::write(job), "matrix.command")) note_actions(job, 0);
        }
      }
    } catch (const InputError&) {
      script = text;
    }
    ci_scripts_.scripts.follow(script, path);
  }

  bool uses(std::string_view path) const {
    return any(used_, [&](auto& used) { return is_at_or_below(path, used); });
  }

  bool found_any() const { return !used_.empty(); }

 private:
  void walk(const Node& node, std::string& script) {
    for (const std::string_view line : lines_of(node.text())) {
      if (!is_a_step(trim(line))) script.append(line).append("\n");
    }
    for (const Node& item : node.items()) walk(item, script);
    for (const auto& [key, value] : node.entries()) {
      if (key.text() == "uses") {
        if (uses_of(node).starts_with("./")) use(clamped_path(uses_of(node)));
      } else if (!has(Strings{"name", "description", "id", "if", "needs", "runs-on"}, key.text())) {
        walk(value, script);
      }
    }
  }

  // The actions of a job that runs the steps' commands work before the recorder starts.
  void note_actions(const Node& job, size_t depth) {
    for (const Node& step : steps_of(job)) {
      const std::string name = action_of(step);
      if (name.empty() || is_own_action(step)) continue;
      const auto known = known_action(step, ci_scripts_.config);
      if (const Node runs = known ? Node() : local_action(step)["runs"];
          runs["using"].text() == "composite" && depth < kDeepestAction) {
        note_actions(runs, depth + 1);
        continue;
      }
      for (const Change& change : ci_scripts_.changes) {
        if (!known) {
          ci_scripts_.uses.try_emplace(
              change.path,
              select::CiScriptUse{Kind::Likely, "may be read by " + name +
                                                    ", which is not listed under setup_only"});
        } else if (known->reads.names(change) != nullptr) {
          ci_scripts_.uses[change.path] = {Kind::Certain, "is read by " + name + " in every job"};
        }
      }
    }
  }

  Node local_action(const Node& step) const {
    if (!uses_of(step).starts_with("./")) return {};
    for (const char* name : {"action.yml", "action.yaml"}) {
      const std::string path = join_path(clamped_path(uses_of(step)), name);
      if (const std::string text = ci_script_text(ci_scripts_.after, path); !text.empty())
        return yaml::parse(path, text);
    }
    return {};
  }

  // What a step's own command names counts for that step alone.
  bool is_a_step(std::string_view line) {
    if (commands_.empty()) {
      for (const pipeline::Step& step : ci_scripts_.pipeline.steps) {
        for (const std::string_view own : lines_of(step.work.command)) commands_.insert(trim(own));
      }
    }
    const size_t dashes = line.find(" -- ");
    return commands_.contains(line) ||
           (dashes != std::string_view::npos && contains(line.substr(0, dashes), "whittle"));
  }

  void use(const std::string& path) {
    if (is_workflow(path)) return read(path, ci_script_text(ci_scripts_.after, path));
    // whittle's own action runs nothing of the project.
    if (is_below(path, ".whittle")) return;
    if (!path.empty()) used_.insert(path);
    for (const char* name : {"action.yml", "action.yaml"})
      read(join_path(path, name), ci_script_text(ci_scripts_.after, join_path(path, name)));
  }

  CiScripts& ci_scripts_;
  std::set<std::string> used_;  // files and folders
  std::set<std::string_view> commands_;
};

// True if a workflow that does not name whittle could still start it, through a script or a task.
bool is_started_by_script(const Tree& tree) {
  bool found = false;
  tree.walk("", [&](const std::string& path, EntryKind kind) {
    const std::string_view extension = extension_of(path);
    if (found || path.starts_with(".whittle") || is_below(path, ".buildkite") ||
        is_workflow(path) ||
        is_one_of(extension, ".md .rst .adoc .c .cc .cpp .h .hpp .cu .cuh .png .jpg .svg"))
      return;
    try {
      const auto text = tree.content(path, limits::kSourceBytes);
      found = kind == EntryKind::File && (!text || contains(*text, "whittle"));
    } catch (const TooLarge&) {
      return;  // it is data
    }
  });
  return found;
}

}  // namespace

void find_ci_scripts(CiScripts& ci_scripts) {
  if (origins(ci_scripts.pipeline) != nullptr) return;  // its steps' definitions hold all of this
  Reader reader(ci_scripts);
  for (const auto& [path, kind] : ci_scripts.after.files(kWorkflows)) {
    const std::string text = is_workflow(path) ? ci_script_text(ci_scripts.after, path) : "";
    if (contains(text, "whittle")) reader.read(path, text);
  }
  const bool may_start_whittle =
      any(ci_scripts.changes, [](const Change& change) { return is_workflow(change.path); }) &&
      (reader.found_any() || is_started_by_script(ci_scripts.after));
  for (const Change& change : ci_scripts.changes) {
    const std::string& path = change.path;
    if (reader.uses(path) ||
        (is_workflow(path) && contains(ci_script_text(ci_scripts.before, path), "whittle"))) {
      ci_scripts.uses[path] = {Kind::Certain, "is a part of the workflows that run the jobs"};
    } else if (is_workflow(path) &&
               (may_start_whittle || any(Strings{".yml@", ".yaml@", ".buildkite"}, [&](auto& call) {
                  return contains(ci_script_text(ci_scripts.after, path), call);
                }))) {
      ci_scripts.uses[path] = {Kind::Likely, "is a workflow, which no recording sees"};
    }
  }
}

}  // namespace whittle::ci::github

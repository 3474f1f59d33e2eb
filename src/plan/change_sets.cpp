#include "plan/change_sets.h"

#include <algorithm>

#include "base/path.h"
#include "ci/ci_scripts.h"
#include "plan/images.h"

namespace whittle::plan {
namespace {

// What takes a walk of the whole tree to find.
struct Survey {
  Strings links;  // sorted
  std::set<std::string> dockerfiles;
};

Survey survey(const config::Config& config, const Tree& tree, const std::vector<Change>& changes) {
  Survey found;
  const auto note = [&](const std::string& path, EntryKind kind) {
    if (kind == EntryKind::Symlink) found.links.push_back(path);
    if (!config.images && docker::is_dockerfile(path)) found.dockerfiles.insert(path);
  };
  if (config.follow_links || !config.images) tree.walk("", note);
  for (const Change& change : changes) note(change.path, EntryKind::File);
  std::sort(found.links.begin(), found.links.end());
  return found;
}

void add_redefined(Project& project, const std::string& from, const std::string& to,
                   const evidence::Evidence* evidence, select::ChangeSet& change_set) {
  const auto& steps = project.pipeline().steps;
  if (!change_set.pipeline_files.empty() ||
      (project.origin().edited_on_disk() && to == project.head())) {
    change_set.old_pipeline = project.pipeline_at(from);
    const SharedPipeline newer = project.pipeline_at(to);
    for (const pipeline::Step& step : steps) {
      const pipeline::Step* was = change_set.old_pipeline->find(step.key);
      const pipeline::Step* is = newer->find(step.key);
      if (was == nullptr || is == nullptr || was->definition != is->definition)
        change_set.redefined.insert(step.key);
    }
  }
  // A pipeline that no commit holds can be compared only with what `collect` saw.
  if (project.origin().tracked() || evidence == nullptr || evidence->definitions.empty()) return;
  for (const pipeline::Step& step : steps) {
    const auto seen = evidence->definitions.find(step.key);
    if (seen == evidence->definitions.end() || seen->second != step.definition)
      change_set.redefined.insert(step.key);
  }
}

// A script that another generator wraps a step in may run outside the step's recording. So it, and
// all that it leads to, is as much a part of the step's definition as the command is. That stops at
// the project's packages: they are what is tested, and one leads to all the others.
void add_rewrapped(Project& project, const Tree& tree, const std::vector<Change>& changes,
                   select::ChangeSet& change_set) {
  pipeline::ScriptReach reach(tree, true);
  std::map<std::string_view, bool> known;
  const auto leads_to_change = [&](const std::string& word) {
    const auto [answer, is_new] = known.try_emplace(word);
    if (!is_new) return answer->second;
    reach.forget();
    reach.follow(word, "");
    const auto is_named = [&](const std::string& path) { return reach.names(path) != nullptr; };
    return answer->second = any(changes, [&](const Change& change) {
             return !project.origin().is_pipeline(change.path) &&
                    (is_named(change.path) || any(change.aliases, is_named));
           });
  };
  const auto& added = project.origin().added_words();
  const auto generator = added.find("");
  const bool rewritten = generator != added.end() && any(generator->second, leads_to_change);
  reach.stop_at_packages();
  for (const auto& [key, words] : added) {
    if (!key.empty() && (rewritten || any(words, leads_to_change)))
      change_set.redefined.insert(key);
  }
}

select::ChangeSet change_set_of(Project& project, std::vector<Change> changes,
                                const std::string& from, const std::string& to,
                                const DiffOptions& diff, Warnings& warnings) {
  select::ChangeSet change_set;
  if (!changes.empty()) {
    const Tree& after = project.revisions.tree(to);
    const Survey found = survey(project.config(), after, changes);
    add_aliases(after, found.links, changes);
    change_set.files = lang::analyse(changes, project.revisions.sources(from),
                                     project.revisions.sources(to), diff.evidence, diff.options);
    add_images(project, from, to, changes, found.dockerfiles, change_set);
    change_set.ci_uses = ci::ci_uses(
        {project.revisions.tree(from), after, project.pipeline(), changes, project.config()});
    add_rewrapped(project, after, changes, change_set);
  }
  for (const Change& change : changes) {
    if (project.origin().is_config(change.path)) change_set.config_files.insert(change.path);
    if (!project.origin().is_pipeline(change.path)) continue;
    change_set.pipeline_files.insert(change.path);
    change_set.ci_uses.erase(change.path);  // the steps' definitions say more
  }
  for (const auto& image : change_set.images)
    warnings.insert(warnings.end(), image->warnings().begin(), image->warnings().end());
  add_redefined(project, from, to, diff.evidence, change_set);
  return change_set;
}

}  // namespace

select::ChangeSet changes_between(Project& project, const std::string& from, const std::string& to,
                                  DiffOptions diff, Warnings& warnings) {
  diff.options.pure = project.config().pure;
  diff.options.lint_tables = project.config().lint_tables;
  diff.options.drifted = [&] {
    Strings paths;
    const auto& repository = project.checkout.repository;
    // Without that commit no recording is fresh, and each counts whole.
    if (!repository || repository->commit(diff.evidence->commit) == nullptr) return paths;
    for (const Change& change : project.revisions.diff(diff.evidence->commit, from))
      paths.push_back(change.path);
    return paths;
  };
  return change_set_of(project, project.revisions.diff(from, to), from, to, diff, warnings);
}

select::ChangeSet pretended_changes(Project& project, const Strings& paths,
                                    const evidence::Evidence* evidence, Warnings& warnings) {
  std::vector<Change> changes;
  for (const std::string& path : paths) {
    const EntryKind kind = project.tree().kind(path);
    if (kind != EntryKind::Folder && !path.empty()) {
      changes.push_back({path, kind, kind == EntryKind::None ? EntryKind::File : kind});
      continue;
    }
    for (const auto& [file, own] : project.tree().files(path)) changes.push_back({file, own, own});
  }
  select::ChangeSet change_set = change_set_of(project, changes, project.head(), project.head(),
                                               {evidence, {.whole_files = true}}, warnings);
  if (change_set.pipeline_files.empty()) return change_set;
  // Which definitions such a change would alter cannot be known.
  for (const pipeline::Step& step : project.pipeline().steps) change_set.redefined.insert(step.key);
  return change_set;
}

SharedPipeline pipeline_before(Project& project, const std::string& base,
                               const select::ChangeSet& change_set) {
  Strings gone;  // any of these may be the pipeline under its old name
  for (const lang::FileImpact& file : change_set.files) {
    const Change& change = file.change;
    if (change.before == EntryKind::File && change.after != EntryKind::File &&
        has(Strings{".yml", ".yaml", ".json"}, extension_of(change.path)))
      gone.push_back(change.path);
  }
  if (change_set.config_files.empty() && change_set.pipeline_files.empty() && gone.empty())
    return nullptr;
  const bool doubt =
      !change_set.config_files.empty() || (change_set.old_pipeline && !project.origin().tracked());
  auto own = project.origin().load_by_own_config(project.revisions.tree(base), gone, doubt);
  return own ? std::make_shared<const pipeline::Pipeline>(std::move(*own))
             : change_set.old_pipeline;
}

}  // namespace whittle::plan

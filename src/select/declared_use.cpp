// Without evidence, a step can be skipped only because its definition does not mention the changed
// path. But silence may just mean that somebody forgot. So it counts only for a path that is
// accounted for: one of which something written down, before this change, says who uses it.
//
// `unit` declares `src/`, and `manual` declares `docs/`. An edit of `docs/a.md` skips `unit`, since
// `manual` accounts for the path. An edit of `tools/gen.py`, which nobody mentions, runs both.
#include "select/declared_use.h"

#include <algorithm>

namespace whittle::select {
namespace {

using lang::FileImpact;
using pipeline::Step;

bool pipeline_knows(const pipeline::Pipeline& pipeline, const Change& change) {
  return any(pipeline.steps, [&](const Step& step) {
    if (applies(Rule::DeclaredByDisabledStep, step.disabled)) return false;
    const auto names = [&](const PathSet& set) {
      const PathPattern* pattern = set.names(change);
      const bool lints = applies(Rule::DeclaredByLintPattern, step.options.gate);
      return (pattern != nullptr && !(lints && pattern->text().starts_with("**"))) ||
             (!lints && set.excludes(change.path));
    };
    return names(step.options.watch) || spares(step, change) || step.paths.named.surely(change) ||
           (step.paths.declared && any(*step.paths.declared, names));
  });
}

}  // namespace

DeclaredUse::DeclaredUse(const Inputs& inputs, const ChangeSet& changes, const Images& images,
                         const Change& change, bool relinked)
    : in_(inputs),
      changes_(changes),
      images_(images),
      change_(change),
      before_(change),
      user_ignores_(inputs.config.user_ignore.match(change.path) != nullptr) {
  if (applies(Rule::NewlyLinked, relinked && !change.added())) before_.aliases.clear();
  feeds_ = images.fed_by(change, before_);
  StepSet producers;
  for (const Step& step : in_.pipeline.steps) producers |= step.order.producers;
  for (const size_t producer : producers.members()) {
    if (in_.pipeline.steps[producer].paths.named.file(change) != nullptr)
      naming_producers_.set(producer);
  }
}

PathMatch DeclaredUse::match_of(size_t index) const {
  const Step& step = in_.pipeline.steps[index];
  if (const PathPattern* pattern = declaration(step, change_);
      applies(Rule::DeclaresPath, pattern != nullptr))
    return {Rule::DeclaresPath, pattern->text()};
  for (const pipeline::Mentions* mentions : {&step.paths.named, &step.paths.also_named}) {
    const std::string* word = mentions->file_or_folder(change_);
    if (word != nullptr && applies(Rule::NamesPath)) return {Rule::NamesPath, *word};
  }
  if (applies(Rule::DeclaresNoPaths, !step.paths.declared && !user_ignores_ &&
                                         !target_ignores(index) && !spares(step, change_)))
    return {Rule::DeclaresNoPaths};
  if (!applies(Rule::ProducerNamesFile, step.order.producers.intersects(naming_producers_)))
    return {};
  return {Rule::ProducerNamesFile,
          in_.pipeline.steps[(step.order.producers & naming_producers_).members().front()].key};
}

bool DeclaredUse::target_ignores(size_t step) const {
  const std::string& name = in_.pipeline.steps[step].target;
  const config::Target* target = name.empty() ? nullptr : in_.config.target(name);
  return target != nullptr && target->ignore.match(change_.path) != nullptr;
}

bool DeclaredUse::accounted_for() const {
  if (!accounted_for_) accounted_for_ = !applies(Rule::UnaccountedFile, !is_accounted_for());
  return *accounted_for_;
}

bool DeclaredUse::is_accounted_for() const {
  const std::string& path = change_.path;
  if (in_.config.ignores(path) || any(feeds_, [](auto& feed) { return feed.settled; })) return true;
  if (changes_.pipeline_files.contains(path) &&
      !applies(Rule::NewlyInPipeline,
               !change_.added() && !changes_.old_pipeline->files.contains(path)))
    return true;
  // A change may delete a file together with the step that declared it.
  const bool now = pipeline_knows(in_.pipeline, before_);
  const bool before = changes_.old_pipeline ? pipeline_knows(*changes_.old_pipeline, before_) : now;
  if (change_.added()) return now;
  return change_.deleted() ? before : now && !applies(Rule::NewlyDeclared, !before);
}

const PathPattern* declaration(const Step& step, const Change& change, bool only_own) {
  if (!step.paths.declared) return nullptr;
  const std::span sets(*step.paths.declared);
  for (const PathSet& set : sets.first(sets.size() - (only_own ? step.paths.shared : 0))) {
    if (const PathPattern* pattern = set.may_match(change)) return pattern;
  }
  return nullptr;
}

bool spares(const Step& step, const Change& change) {
  return !applies(Rule::SparedPathIsLinked, change.hides_files() || !change.aliases.empty()) &&
         step.paths.spared.match(change.path) != nullptr;
}

bool only_docs_changed(const Step& step, const ChangeSet& changes) {
  return !step.paths.docs.include.empty() &&
         std::ranges::all_of(changes.files, [&](const FileImpact& file) {
           return step.paths.docs.match(file.change.path) != nullptr &&
                  (!step.paths.declared ||
                   step.paths.declared->back().match(file.change.path) == nullptr);
         });
}

}  // namespace whittle::select

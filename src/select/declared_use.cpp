#include "select/declared_use.h"

#include <algorithm>

namespace whittle::select {
namespace {

using lang::FileImpact;
using pipeline::Step;

bool pipeline_knows(const pipeline::Pipeline& pipeline, const Change& change) {
  return any(pipeline.steps, [&](const Step& step) {
    if (step.disabled) return false;
    const auto names = [&](const PathSet& set) {
      const PathPattern* pattern = set.names(change);
      // A linter's "**/*.py" says nothing of which tests use a file.
      return (pattern != nullptr && !(step.options.gate && pattern->text().starts_with("**"))) ||
             (!step.options.gate && set.excludes(change.path));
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
      change_(change),
      before_(change),
      user_ignores_(inputs.config.user_ignore.match(change.path) != nullptr) {
  if (relinked && !change.added()) before_.aliases.clear();
  feeds_ = images.fed_by(change, before_);
  Bitmap producers;
  for (const Step& step : in_.pipeline.steps) producers |= step.order.producers;
  for (const size_t producer : producers.members()) {
    if (in_.pipeline.steps[producer].paths.named.file(change) != nullptr)
      naming_producers_.set(producer);
  }
}

PathMatch DeclaredUse::match_of(size_t index) const {
  using Kind = PathMatch::Kind;
  const Step& step = in_.pipeline.steps[index];
  if (const PathPattern* pattern = declaration(step, change_))
    return {Kind::Declared, &pattern->text()};
  for (const pipeline::Mentions* mentions : {&step.paths.named, &step.paths.also_named}) {
    if (const std::string* word = mentions->file_or_folder(change_)) return {Kind::Named, word};
  }
  if (!step.paths.declared && !user_ignores_ && !target_ignores(index) && !spares(step, change_))
    return {Kind::DeclaresNoPaths};
  if (!step.order.producers.intersects(naming_producers_)) return {};
  return {Kind::NamedByProducer,
          &in_.pipeline.steps[(step.order.producers & naming_producers_).members().front()].key};
}

bool DeclaredUse::target_ignores(size_t step) const {
  const std::string& name = in_.pipeline.steps[step].target;
  const config::Target* target = name.empty() ? nullptr : in_.config.target(name);
  return target != nullptr && target->ignore.match(change_.path) != nullptr;
}

bool DeclaredUse::accounted_for() const {
  if (!accounted_for_) accounted_for_ = is_accounted_for();
  return *accounted_for_;
}

bool DeclaredUse::is_accounted_for() const {
  const std::string& path = change_.path;
  if (in_.config.ignores(path) || any(feeds_, [](auto& feed) { return feed.settled; })) return true;
  if (changes_.pipeline_files.contains(path) &&
      (change_.added() || changes_.old_pipeline->files.contains(path)))
    return true;
  // A change can neither vouch for an old file by declaring it, nor orphan one by deleting its
  // step.
  const bool now = pipeline_knows(in_.pipeline, before_);
  const bool before = changes_.old_pipeline ? pipeline_knows(*changes_.old_pipeline, before_) : now;
  return change_.added() ? now : change_.deleted() ? before : now && before;
}

const PathPattern* declaration(const Step& step, const Change& change) {
  if (!step.paths.declared) return nullptr;
  for (const PathSet& set : *step.paths.declared) {
    if (const PathPattern* pattern = set.may_match(change)) return pattern;
  }
  return nullptr;
}

bool spares(const Step& step, const Change& change) {
  return !change.hides_files() && change.aliases.empty() &&
         step.paths.spared.match(change.path) != nullptr;
}

bool only_docs_changed(const Step& step, const ChangeSet& changes) {
  return !step.paths.docs.include.empty() &&
         std::all_of(changes.files.begin(), changes.files.end(), [&](const FileImpact& file) {
           return step.paths.docs.match(file.change.path) != nullptr &&
                  (!step.paths.declared ||
                   step.paths.declared->back().match(file.change.path) == nullptr);
         });
}

}  // namespace whittle::select

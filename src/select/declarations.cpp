#include "select/declarations.h"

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

Declarations::Declarations(const Inputs& inputs, const Span& span, const Images& images,
                           const Change& change, bool relinked)
    : in_(inputs),
      span_(span),
      change_(change),
      before_(change),
      user_ignores_(inputs.config.user_ignore.match(change.path) != nullptr) {
  if (relinked && !change.added()) before_.aliases.clear();
  feeds_ = images.fed_by(change, before_);
  Bitmap producers;
  for (const Step& step : in_.pipeline.steps) producers |= step.order.producers;
  for (const size_t producer : producers.members()) {
    if (in_.pipeline.steps[producer].paths.named.file(change) != nullptr) scripted_.set(producer);
  }
}

Tie Declarations::tie(size_t index) const {
  using Kind = Tie::Kind;
  const Step& step = in_.pipeline.steps[index];
  if (const PathPattern* pattern = declaration(step, change_))
    return {Kind::Declared, &pattern->text()};
  for (const pipeline::Mentions* mentions : {&step.paths.named, &step.paths.also_named}) {
    if (const std::string* word = mentions->file_or_folder(change_)) return {Kind::Named, word};
  }
  if (!step.paths.declared && !user_ignores_ && !target_ignores(index) && !spares(step, change_))
    return {Kind::Pathless};
  if (!step.order.producers.intersects(scripted_)) return {};
  return {Kind::Scripted,
          &in_.pipeline.steps[(step.order.producers & scripted_).members().front()].key};
}

bool Declarations::target_ignores(size_t step) const {
  const std::string& name = in_.pipeline.steps[step].target;
  const config::Target* target = name.empty() ? nullptr : in_.config.target(name);
  return target != nullptr && target->ignore.match(change_.path) != nullptr;
}

bool Declarations::accounted_for() const {
  if (!accounted_for_) accounted_for_ = account();
  return *accounted_for_;
}

bool Declarations::account() const {
  const std::string& path = change_.path;
  if (in_.config.ignores(path) || any(feeds_, [](auto& feed) { return feed.settled; })) return true;
  if (span_.pipeline_files.contains(path) &&
      (change_.added() || span_.old_pipeline->files.contains(path)))
    return true;
  // A change can neither vouch for an old file by declaring it, nor orphan one by deleting its
  // step.
  const bool now = pipeline_knows(in_.pipeline, before_);
  const bool before = span_.old_pipeline ? pipeline_knows(*span_.old_pipeline, before_) : now;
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

bool only_docs_changed(const Step& step, const Span& span) {
  return !step.paths.docs.include.empty() &&
         std::all_of(span.files.begin(), span.files.end(), [&](const FileImpact& file) {
           return step.paths.docs.match(file.change.path) != nullptr &&
                  (!step.paths.declared ||
                   step.paths.declared->back().match(file.change.path) == nullptr);
         });
}

}  // namespace whittle::select

#include "select/rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/budget.h"

namespace whittle::select {

using lang::FileImpact;
using pipeline::Step;

Rules::Rules(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient)
    : in_(inputs),
      steps_(inputs.pipeline.steps),
      span_(span),
      witness_(witness),
      lenient_(lenient),
      out_(steps_.size()),
      consumers_(steps_.size()) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    for (const size_t producer : steps_[i].order.producers.members()) consumers_[producer].set(i);
  }
  for (const FileImpact& file : span.files)
    relinked_ = relinked_ || file.change.after == EntryKind::Symlink;
  for (const auto& image : span.images) {
    Budget::spend(steps_.size() * (50 * (1 + image->spec().built_by.size()) + steps_.size() / 64));
    builders_.push_back(builders_of(image->spec(), in_.pipeline));
    users_.push_back(users_of(image->spec(), builders_.back()));
  }
}

Verdicts Rules::run() {
  definition();
  always();
  for (const FileImpact& file : span_.files) {
    Budget::spend(steps_.size() * (100 + file.change.path.size() + steps_.size() / 256));
    const Witness::Knowledge knowledge = witness_.knowledge(file);
    const bool in_image = docker_input(file);
    const bool ruled = run_all_rule(file);
    watch(file);
    observed(file, knowledge);
    untested(file);
    no_proof(file, knowledge);
    if (!ruled && !in_image && !knowledge.known) unknown(file);
  }
  return std::move(out_);
}

Change Rules::as_known_before(Change change) const {
  if (relinked_ && !change.added()) change.aliases.clear();
  return change;
}

bool Rules::target_ignores(const Step& step, const Change& change) const {
  if (step.target.empty()) return false;
  Budget::spend(4 * in_.config.targets.size());
  const config::Target* target = in_.config.target(step.target);
  return target != nullptr && target->ignore.match(change.path) != nullptr;
}

void Rules::sweep(const Bitmap& steps, Code code, const std::string& path,
                  const std::string& cause) {
  const size_t count = steps.count();
  if (count == steps_.size()) {
    out_.select_all({code, path, cause + "; running everything"});
  } else if (count > 0) {
    out_.causes.push_back(
        {code, path,
         fmt::format("{}; running the {} that may use it", cause, counted(count, "step"))});
    for (const size_t step : steps.members()) out_.select(step, code, path, [&] { return cause; });
  }
}

const PathPattern* declaration(const Step& step, const Change& change) {
  if (!step.paths.declared) return nullptr;
  for (const PathSet& set : *step.paths.declared) {
    if (const PathPattern* pattern = set.may_match(change)) return pattern;
  }
  return nullptr;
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

// The rules that go by patterns and the pipeline alone: 1, 2, 4 and 7.
#include <fmt/core.h>

#include <algorithm>

#include "select/rules.h"

namespace whittle::select {

using lang::FileImpact;
using pipeline::Step;

namespace {

bool pipeline_knows(const pipeline::Pipeline& pipeline, const Change& change) {
  return std::any_of(pipeline.steps.begin(), pipeline.steps.end(), [&](const Step& step) {
    if (step.disabled) return false;
    const auto names = [&](const PathSet& set) {
      const PathPattern* pattern = set.names(change);
      // A linter's "**/*.py" says nothing of which tests use a file.
      return pattern != nullptr && !(step.options.gate && pattern->text().starts_with("**"));
    };
    return names(step.options.watch) || step.paths.named.surely(change) ||
           (step.paths.declared &&
            std::any_of(step.paths.declared->begin(), step.paths.declared->end(), names));
  });
}

}  // namespace

bool Rules::run_all_rule(const FileImpact& file) {
  const std::string& path = file.change.path;
  if (span_.config_files.contains(path)) {
    out_.select_all(
        {Code::ConfigChanged, path, path + " configures the selection; running everything"});
    return true;
  }
  const PathPattern* pattern = in_.config.run_all.names(file.change);
  if (pattern != nullptr) {
    out_.select_all({Code::RunAllRule, path,
                     fmt::format("{} matches the run_all pattern {}; running everything", path,
                                 pattern->text())});
  }
  return pattern != nullptr;
}

void Rules::definition() {
  const std::string path = span_.pipeline_files.size() == 1 ? *span_.pipeline_files.begin() : "";
  Bitmap changed;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (span_.redefined.contains(steps_[i].key)) changed.set(i);
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!changed.test(i) && !steps_[i].order.producers.intersects(changed)) continue;
    out_.select(i, Code::DefinitionChanged, path, [&]() -> std::string {
      if (changed.test(i)) return "it is new, or its definition changed";
      return fmt::format("it may use the output of {}, whose definition changed",
                         steps_[(steps_[i].order.producers & changed).members().front()].key);
    });
  }
}

void Rules::always() {
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].options.always && !only_docs_changed(steps_[i], span_))
      out_.select(i, Code::Always, "", [] { return "it always runs"; });
  }
}

void Rules::watch(const FileImpact& file) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (const PathPattern* pattern = steps_[i].options.watch.may_match(file.change)) {
      out_.select(i, Code::Watched, file.change.path,
                  [&] { return "it watches " + pattern->text(); });
    }
  }
}

void Rules::unknown(const FileImpact& file) {
  const Change change = as_known_before(file.change);
  if (in_.config.ignores(change.path) || witness_.mapped(file)) return;
  if (span_.pipeline_files.contains(change.path) &&
      (change.added() || span_.old_pipeline->files.contains(change.path)))
    return;
  // A change can neither vouch for an old file by declaring it, nor orphan one by deleting its
  // step.
  const bool known_now = pipeline_knows(in_.pipeline, change);
  const bool known_before =
      span_.old_pipeline ? pipeline_knows(*span_.old_pipeline, change) : known_now;
  if (change.added() ? known_now : change.deleted() ? known_before : known_now && known_before)
    return;
  Bitmap steps;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!target_ignores(steps_[i], change)) steps.set(i);
  }
  sweep(steps, Code::UnknownFile, change.path, "nothing says which steps use " + change.path);
}

}  // namespace whittle::select

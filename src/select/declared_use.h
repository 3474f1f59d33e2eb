#pragma once

#include "select/images.h"

namespace whittle::select {

// How a step's definition matches a changed path.
struct PathMatch {
  std::optional<Rule> rule{};  // none if it does not
  std::string_view word{};     // the pattern, the word of a command, or the producer's key

  bool declared() const { return rule == Rule::DeclaresPath; }
};

// What the pipeline, the config and the Dockerfiles say of one changed path, with no evidence.
class DeclaredUse {
 public:
  // `relinked`: the change set adds or edits a link, so the path's aliases may be new.
  DeclaredUse(const Inputs& inputs, const ChangeSet& changes, const Images& images,
              const Change& change, bool relinked);

  PathMatch match_of(size_t step) const;
  bool target_ignores(size_t step) const;

  // True if something that was written down says which steps use the path. Only then does it mean
  // anything that a step does not match it.
  bool accounted_for() const;

  const Images& images() const { return images_; }
  const std::vector<Images::Feed>& feeds() const { return feeds_; }

 private:
  bool is_accounted_for() const;

  const Inputs& in_;
  const ChangeSet& changes_;
  const Images& images_;
  const Change& change_;
  Change before_;  // without the aliases that may be new
  std::vector<Images::Feed> feeds_;
  bool user_ignores_;
  StepSet naming_producers_;  // producers of whose commands the file is as good as a part
  mutable std::optional<bool> accounted_for_;
};

// The pattern by which a step declares the changed path, or null. With `only_own`, one that it
// shares with the whole pipeline does not count.
const PathPattern* declaration(const pipeline::Step& step, const Change& change,
                               bool only_own = false);

// True if the step declares no paths, but says that it does not use this one.
bool spares(const pipeline::Step& step, const Change& change);

// True if every change is to the step's `docs`.
bool only_docs_changed(const pipeline::Step& step, const ChangeSet& changes);

}  // namespace whittle::select

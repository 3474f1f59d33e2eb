#include "plan/revisions.h"

namespace whittle::plan {

Revisions::Revision& Revisions::revision(const std::string& commit) {
  const auto found = revisions_.find(commit);
  if (found != revisions_.end()) return found->second;
  return revisions_.try_emplace(commit, checkout_.tree(commit)).first->second;
}

const std::vector<Change>& Revisions::diff(const std::string& from, const std::string& to) {
  const auto found = diffs_.find({from, to});
  if (found != diffs_.end()) return found->second;
  const git::Repository& repository = checkout_.opened();
  return diffs_[{from, to}] = to.empty() ? repository.diff_to_work_tree(from, counts_untracked)
                                         : repository.diff(from, to);
}

const docker::Images& Revisions::images(const std::vector<config::ImageSpec>& specs,
                                        const std::string& commit) {
  auto between = diffs_.find({images_commit_, commit});
  if (between == diffs_.end()) between = diffs_.find({commit, images_commit_});
  if (between != diffs_.end()) {
    docker::forget_outdated(images_, between->second);
  } else if (commit != images_commit_) {
    images_.clear();
  }
  images_commit_ = commit;
  docker::load_images(specs, tree(commit), images_);
  return images_;
}

void Revisions::forget_all_but(const std::string& commit) {
  std::erase_if(revisions_, [&](const auto& entry) { return entry.first != commit; });
  diffs_.clear();
}

}  // namespace whittle::plan

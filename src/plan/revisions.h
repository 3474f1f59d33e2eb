#pragma once

#include "build/docker/image.h"
#include "git/checkout.h"
#include "lang/language.h"

namespace whittle::plan {

// What has been read of a checkout's commits, so that no two change sets read it twice. The commit
// "" is the files on disk.
class Revisions {
 public:
  explicit Revisions(const git::Checkout& checkout) : checkout_(checkout) {}

  const Tree& tree(const std::string& commit) { return *revision(commit).tree; }
  lang::Sources& sources(const std::string& commit) { return revision(commit).sources; }
  // Throws Error.
  const std::vector<Change>& diff(const std::string& from, const std::string& to);
  // `specs` must be the same in each call.
  const docker::Images& images(const std::vector<config::ImageSpec>& specs,
                               const std::string& commit);

  void forget_all_but(const std::string& commit);

  bool counts_untracked = true;  // in a diff to the files on disk

 private:
  struct Revision {
    explicit Revision(std::unique_ptr<Tree> files) : tree(std::move(files)) {}
    std::unique_ptr<Tree> tree;
    lang::Sources sources{*tree};
  };
  Revision& revision(const std::string& commit);

  const git::Checkout& checkout_;
  std::map<std::string, Revision> revisions_;
  std::map<std::pair<std::string, std::string>, std::vector<Change>> diffs_;
  std::string images_commit_;
  docker::Images images_;
};

}  // namespace whittle::plan

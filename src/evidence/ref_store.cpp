#include "evidence/ref_store.h"

#include <unistd.h>

#include "base/error.h"
#include "git/ref_folder.h"

namespace whittle::evidence {
namespace {

class RefStore : public Store {
 public:
  RefStore(const git::Repository& repository, std::string ref)
      : repository_(repository), ref_(std::move(ref)) {
    pin();
  }

  std::optional<std::string> read(const std::string& name, size_t limit) const override {
    if (commit_.empty()) return std::nullopt;
    std::unique_ptr<Tree> tree;
    try {
      tree = repository_.tree(commit_);
    } catch (const UntrustedDiff& error) {
      throw Error(ref_ + ": " + error.what());  // it says nothing against the diff
    }
    auto bytes = tree->content(name, limit);
    if (!bytes && tree->exists(name))
      throw Error("this clone lacks the content of " + ref_ + " (fetch it with --no-filter)");
    return bytes;
  }

  Strings names() const override {
    Strings all;
    if (!commit_.empty())
      repository_.tree(commit_)->walk(
          "", [&](const std::string& name, EntryKind) { all.push_back(name); });
    return all;
  }

  void update(const std::function<Update()>& make) override {
    std::optional<Update> update;
    for (int attempt = 0; attempt < 100; ++attempt) {
      const std::string seen = commit_;
      pin();
      // Publishing replaces the commit whole, which would destroy a branch.
      if (!commit_.empty() && !has(names(), kIndexName))
        throw Error(ref_ + " exists, and is not an evidence store");
      if (!update || seen != commit_) update = make();
      update->data[kIndexName] = update->index;
      if (git::replace_ref_files(repository_, ref_, commit_, update->data, update->keep)) return;
      usleep(static_cast<useconds_t>(10000 + getpid() % 50 * 1000));
    }
    throw Error(ref_ + " is locked, or other jobs keep changing it; try again");
  }

 private:
  // All reads see one commit, whatever is published meanwhile.
  void pin() { commit_ = repository_.target_of(ref_); }

  const git::Repository& repository_;
  std::string ref_;
  std::string commit_;
};

}  // namespace

std::unique_ptr<Store> ref_store(const git::Repository& repository, std::string ref) {
  if (!ref.starts_with("refs/"))
    throw Error("a git store needs a full ref name, as in " + std::string(kDefaultStore));
  return std::make_unique<RefStore>(repository, std::move(ref));
}

}  // namespace whittle::evidence

#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "base/tree.h"
#include "source/outline.h"

namespace whittle::impact {

// An outline, with who uses and who defines each name.
struct IndexedOutline {
  struct Use {
    const source::Entity* entity;
    bool in_head;
  };

  explicit IndexedOutline(source::Outline parsed);
  IndexedOutline(const IndexedOutline&) = delete;
  IndexedOutline& operator=(const IndexedOutline&) = delete;

  const std::vector<Use>& uses_of(std::string_view name) const;
  std::vector<const source::Entity*> definitions_of(std::string_view name) const;

  const source::Outline outline;
  source::Names initialising;  // templates and classes that run code at load once they are used

 private:
  mutable std::map<std::string, std::vector<Use>, std::less<>> uses_;  // of the names asked for
  std::unordered_multimap<std::string_view, const source::Entity*> definitions_;
};

// The outlines of one tree's files, each made when it is first needed.
class OutlineCache {
 public:
  explicit OutlineCache(const Tree& tree) : tree_(tree) {}

  const Tree& tree() const { return tree_; }
  // A file that cannot be read has an outline with a `failure`.
  const IndexedOutline& get(const std::string& path);
  // Outlines these on all cores, for the calls of get() that will follow.
  void prepare(const Strings& paths);
  // True if the file is in the tree and may hold `word`. Cheaper than get().
  bool may_hold(const std::string& path, std::string_view word) const;

 private:
  const Tree& tree_;
  std::map<std::string, IndexedOutline> outlines_;
  std::map<std::string, source::Outline> prepared_;
  size_t outlined_ = 0;
};

source::Outline outline_of(const Tree& tree, const std::string& path);

}  // namespace whittle::impact

#pragma once

#include <algorithm>
#include <atomic>
#include <map>

#include "base/parallel.h"
#include "base/tree.h"
#include "lang/outline.h"

namespace whittle::lang {

// The outlines of one tree's files, each made when it is first needed. `File` derives from Indexed,
// and has a static `parse(path, text)`.
template <class File>
class BasicOutlineCache {
 public:
  using Outline = typename File::Outline;

  explicit BasicOutlineCache(const Tree& tree) : tree_(tree) {}

  const Tree& tree() const { return tree_; }

  // Bypasses the cache. A file that cannot be read has an outline with a `failure`.
  static Outline read(const Tree& tree, const std::string& path) {
    try {
      if (auto text = tree.read(path, limits::kSourceBytes))
        return File::parse(path, std::move(*text));
    } catch (const TooLarge& error) {
      return {nullptr, error.what()};
    }
    return {nullptr, "the commit or this clone lacks its content"};
  }

  const File& get(const std::string& path) {
    const auto found = files_.find(path);
    if (found != files_.end()) return found->second;
    auto ready = prepared_.extract(path);
    Outline outline =
        outlined_ >= limits::kOutlinedBytes
            ? Outline{nullptr, over_limit_message("the source to outline", limits::kOutlinedBytes)}
        : ready ? std::move(ready.mapped())
                : read(tree_, path);
    outlined_ += weight_of(outline);
    return files_.emplace(path, std::move(outline)).first->second;
  }

  // Outlines these on all cores, for the calls of get() that will follow.
  void prepare(const Strings& paths) {
    Strings wanted;
    for (const std::string& path : paths) {
      if (!files_.contains(path) && !prepared_.contains(path)) wanted.push_back(path);
    }
    std::vector<std::optional<Outline>> made(wanted.size());
    std::atomic<size_t> weight = outlined_;
    parallel_for(wanted.size(), [&](size_t i) {
      if (weight < limits::kOutlinedBytes / 2)
        weight += weight_of(made[i].emplace(read(tree_, wanted[i])));
    });
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (made[i]) prepared_.emplace(wanted[i], std::move(*made[i]));
    }
  }

  // True if the file is in the tree and may hold `word`. Cheaper than get().
  bool may_hold(const std::string& path, std::string_view word) const {
    if (!tree_.exists(path)) return false;
    const auto found = files_.find(path);
    if (found != files_.end())
      return !found->second.outline.text || contains(*found->second.outline.text, word);
    try {
      const auto text = tree_.read(path, limits::kSourceBytes);
      Budget::spend(text ? 10 * text->size() : 0);
      return !text || contains(*text, word);
    } catch (const TooLarge&) {
      return true;
    }
  }

 private:
  // Many small declarations take far more room than their text.
  static size_t weight_of(const Outline& outline) {
    return std::max(outline.text ? outline.text->size() : 0, outline.entities.size() * 200);
  }

  const Tree& tree_;
  std::map<std::string, File> files_;
  std::map<std::string, Outline> prepared_;
  size_t outlined_ = 0;
};

}  // namespace whittle::lang

// A recording is a day old, and the code that it ran has changed since. What that code has come to
// mention is the best guess at what it has come to use.
//
// On Monday `test_start` entered `start`. On Tuesday `start` gains a call of `warm_up`. So the gain
// under the word "warm_up" is `start`, and an edit of `warm_up` counts for whoever entered that.
#pragma once

#include "lang/python/name_index.h"

namespace whittle::lang::python {

class Gains {
 public:
  // A commit that some recording is of, with the paths that differ between it and the base.
  struct Past {
    OutlineCache& outlines;
    Strings paths;
  };

  Gains(const evidence::StoredFacts& facts, const std::vector<Past>& pasts, OutlineCache& base);

  static std::string word_key(std::string_view word) { return "w" + std::string(word); }
  // Of a string that is just this word.
  static std::string string_key(std::string_view word) { return "s" + std::string(word); }

  // The code that has gained one of these keys, or of those of loaders.h. A function's use is Read,
  // an import's is Alias, and any other statement's is Evaluated.
  const std::vector<Reader>& of(const std::string& key) const;
  // Of a function or a class, by its qualified name.
  bool is_new(std::string_view module, std::string_view name) const {
    return new_.contains(evidence::joined(module, name));
  }
  // The modules that have gone, and whose name now leads to this one or to its package.
  Strings replaced_by(std::string_view module) const;
  Bitmap collectors(std::string_view module) const;
  // The recordings that did not import the module, and have come to.
  Bitmap loaders(const std::string& module) const;

 private:
  void add(const std::string& module, const Outline& then, const Outline& now);

  const evidence::StoredFacts& facts_;
  const Tree& base_;
  std::set<std::string> modules_;  // which the readers are views of
  ReaderTable gained_;
  std::set<std::string> new_;
  Strings gone_;
  std::vector<const Tree*> past_trees_;
};

// The recordings in which pytest would come across this file, if it is one of tests. They listed
// its folder, or the nearest above it that the `recorded` tree has.
Bitmap collectors_of(const evidence::StoredFacts& facts, const Tree& recorded,
                     std::string_view path);

}  // namespace whittle::lang::python

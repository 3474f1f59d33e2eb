#pragma once

#include <map>
#include <set>

#include "base/path_set.h"
#include "base/tree.h"

namespace whittle::pipeline {

// The files that shell text may lead to: those that it names, and those that the scripts among them
// name in turn. The folder that a script runs in is not known, so a name counts in every folder.
class ScriptReach {
 public:
  // With `patterns`, a word such as "$DIR/*.sh" counts too.
  ScriptReach(const Tree& tree, bool patterns) : tree_(tree), with_patterns_(patterns) {}

  // `origin` is the file that holds the text.
  void follow(std::string text, const std::string& origin);

  // From now on, a module of a Python package counts only where its folder is named too, and is not
  // read.
  void stop_at_packages() { enters_packages_ = false; }

  // Drops all that was followed, but not what it knows of the tree.
  void forget();

  // Each gives the file whose text names it, or null. The path need not exist.
  const std::string* names(std::string_view path) const;
  const std::string* names_folder_of(std::string_view path) const;

  // The tree's files that a plain word names.
  const std::set<std::string>& files() const { return files_; }

 private:
  void add_word(std::string_view word, const std::string& origin);
  bool is_off_limits(std::string_view path) const;
  void reach(const std::string& path);

  const Tree& tree_;
  bool with_patterns_;
  bool enters_packages_ = true;
  std::multimap<std::string, std::string, std::less<>> by_name_;  // the tree's files
  std::map<std::string, std::string, std::less<>> tails_;         // of paths, with their origins
  std::vector<std::pair<PathPattern, std::string>> patterns_;
  std::set<std::string> files_;
  std::vector<std::pair<std::string, std::string>> unread_;  // texts, with their origins
};

}  // namespace whittle::pipeline

#pragma once

#include <optional>

#include "base/error.h"
#include "base/yaml/node.h"
#include "git/repository.h"

namespace whittle::cli {

// A repository, or the plain folder if it cannot be opened as one.
struct Checkout {
  explicit Checkout(const std::string& folder);

  // "" if there is no commit, so that the files on disk are read.
  std::string head() const { return repository ? repository->resolve("HEAD").value_or("") : ""; }
  // Of a commit, or of the files on disk for "".
  std::unique_ptr<Tree> tree(const std::string& commit) const;
  // The paths in the work tree that opening `file` depends on: the links on the way, and where
  // they end.
  Strings paths_of(const std::string& file) const;
  // Where a file that the user named lies in the work tree; "" if it is outside.
  std::string path_of(const std::string& file) const;
  // Its bytes; `-` is stdin. Throws InputError, also if the repository links it to a file outside.
  std::string read(const std::string& file) const;

  std::optional<git::Repository> repository;
  std::string problem;  // why there is no repository
  std::string root;     // of the files on disk; "" in a bare repository
};

// Like Tree::exists, but through linked folders too.
bool leads_to_entry(const Tree& tree, const std::string& path);

// A file that the user named; `-` is stdin. Throws InputError.
std::string read_input(const std::string& file);

// The config that `tree` has at `path`; absent if there is none. Throws InputError.
yaml::Node read_config(const Tree& tree, const std::string& path);

}  // namespace whittle::cli

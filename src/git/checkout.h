#pragma once

#include <optional>

#include "base/error.h"
#include "git/repository.h"

namespace whittle::git {

// A repository, or the plain folder if it cannot be opened as one.
struct Checkout {
  explicit Checkout(const std::string& folder);

  // "" if there is no commit, so that the files on disk are read.
  std::string head() const { return repository ? repository->resolve("HEAD").value_or("") : ""; }
  // Throws Error if it is a plain folder.
  const Repository& opened() const {
    if (!repository) throw Error(problem);
    return *repository;
  }

  // Of a commit, or of the files on disk for "".
  std::unique_ptr<Tree> tree(const std::string& commit) const;
  // The paths in the work tree that opening `file` depends on: the links on the way, and where
  // they end.
  Strings paths_of(const std::string& file) const;
  // Where a file that the user named lies in the work tree; "" if it is outside.
  std::string path_of(const std::string& file) const;
  // Its bytes; `-` is stdin. Throws InputError, also if the repository links it to a file outside.
  std::string read(const std::string& file) const;

  std::optional<Repository> repository;
  std::string problem;  // why there is no repository
  std::string root;     // of the files on disk; "" in a bare repository
};

}  // namespace whittle::git

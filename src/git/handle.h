// Internal to src/git: ownership and errors for libgit2's C interface.
#pragma once

#include <git2.h>

#include <memory>
#include <string>

#include "base/error.h"

namespace whittle::git {

template <class T>
using Handle = std::unique_ptr<T, void (*)(T*)>;

inline std::string last_error() {
  const git_error* error = git_error_last();
  return error != nullptr && error->message != nullptr ? error->message : "unknown error";
}

inline void check(int status) {
  if (status < 0) throw Error(last_error());
}

// Calls a libgit2 function whose first argument receives the result. Null on failure.
template <class T, class... Params, class... Args>
Handle<T> try_get(void (*release)(T*), int (*make)(T**, Params...), Args... args) {
  T* made = nullptr;
  return {make(&made, args...) < 0 ? nullptr : made, release};
}

// The same, but throws Error.
template <class T, class... Params, class... Args>
Handle<T> get(void (*release)(T*), int (*make)(T**, Params...), Args... args) {
  Handle<T> made = try_get(release, make, args...);
  if (!made) throw Error(last_error());
  return made;
}

inline std::string hex(const git_oid* id) { return git_oid_tostr_s(id); }

inline git_oid oid(const std::string& hex_id) {
  git_oid id{};
  if (hex_id.size() != 40) throw Error("'" + hex_id + "' is not a full commit id");
  check(git_oid_fromstr(&id, hex_id.c_str()));
  return id;
}

// Starts libgit2, once.
void initialize();

}  // namespace whittle::git

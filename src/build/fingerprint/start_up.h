// Sorts out the initialisers of a GoogleTest or Catch2 program, which every case has entered.
//
//   static const std::string kPath = "a.txt";
//   TEST(Io, Reads) { ... }
//
// One function constructs kPath and registers the case, so a new TEST changes it. But if it calls
// only what is understood, all that it can leave is the list of cases and the variables that it
// refers to. Its change then counts for the users of kPath, and for no other case. An initialiser
// that does anything else counts for all.
#pragma once

#include <set>

#include "build/fingerprint/code.h"

namespace whittle::fingerprint {

struct StartUp {
  // `code` has an entry for each of the image's pieces, and so has `hashes` below.
  // `with_named_cases` is the result of name_catch2_cases().
  StartUp(const LinkedBinary& image, const std::vector<Code>& code,
          const std::set<uint64_t>& with_named_cases);

  // The addresses of the functions that only register cases and construct variables.
  std::set<uint64_t> understood;

  // Adds to each function's hash those of the initialisers of its variables.
  void pass_on(std::vector<uint64_t>& hashes) const;
  // A hash of all else that the binary's initialisers do.
  uint64_t rest(const std::vector<uint64_t>& hashes) const;

 private:
  const LinkedBinary& image_;
  const std::vector<Code>& code_;
  std::map<uint64_t, std::set<size_t>> makers_;  // of each variable, by its address
  std::set<uint64_t> shared_;                    // those that several initialisers refer to
  std::set<std::string_view> callbacks_;         // such as a suite's set-up, or a destructor
};

}  // namespace whittle::fingerprint

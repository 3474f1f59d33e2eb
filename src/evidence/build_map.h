#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace whittle::evidence {

// Which of the repository's files each object, kernel and binary of one build came from.
struct BuildMap {
  // A linker takes a member of a static archive only if something that it has taken refers to it.
  struct Member {
    std::vector<uint32_t> of{};  // the binaries that may take it so; none if it is in no archive
    bool acts_unused = false;    // it matters to a binary that calls none of it
    std::string defines{};       // the last names of its symbols, space-separated; "*" if unknown
    std::string involves{};      // the other identifiers in those symbols, such as their classes
  };
  struct Object {
    std::string source;
    std::vector<uint32_t> files;     // that the compiler read; sorted indexes into `files`
    std::vector<uint32_t> inputs;    // of the generators of other files that it read; likewise
    std::vector<uint32_t> binaries;  // that hold it
    Strings kernels;                 // normalised symbols
    bool instrumented = false;       // built with -finstrument-functions
    std::string host_names{};        // the identifiers in its functions' symbols, space-separated
    std::string product{};           // its own path in the build folder; "" if the map does not say
    bool optimised_alone = false;    // nothing is inlined between it and another object
    std::string opaque{};            // why any file may have gone into it
    std::vector<uint32_t> needs{};   // the members that it refers to, as indexes of objects
    Member member{};
  };
  struct Binary {
    std::string name;
    Strings ids;  // by which a loaded copy is recognised; none if the map only guesses at binaries
  };

  std::string target;  // "" if it serves every step of its back end
  std::string backend;
  std::string commit;
  std::string problem;  // why it allows no skip; "" if it is complete
  Strings files;        // sorted
  std::vector<Object> objects;
  std::vector<Binary> binaries;
  std::string fingerprints{};  // packed; "" if it has none
  bool knows_members = false;  // its objects have their `needs` and `member`
  bool unchecked = false;      // made with no `.git`, so its files need not be in the commit
  // The words with no lower-case letter in the headers from outside the repository, sorted and
  // space-separated. None if the map does not know all those headers.
  std::optional<std::string> outside_words{};

  std::optional<uint32_t> file(std::string_view path) const;
};

// Among the outside words, it precedes the name of a macro that gives its user its line. Such
// entries sort before any word.
constexpr char kLineMacroMark = '@';

// True for C, C++, CUDA and HIP, by the file's name.
bool is_cpp(std::string_view path);

// Reads a map file: whittle's, or vLLM's of version 1 or 2. Throws Error.
BuildMap read_build_map(const std::string& path);

}  // namespace whittle::evidence

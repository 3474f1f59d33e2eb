#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace whittle::evidence {

// Which of the repository's files each object, kernel and binary of one build came from.
struct KernelMap {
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
  };
  struct Binary {
    std::string name;
    Strings ids;  // by which a loaded copy is recognised; none if the map only guesses at binaries
  };

  std::string target;  // "" if it serves every step of its back end
  std::string backend;
  std::string commit;
  std::string problem;  // why it cannot excuse a step; "" if it is complete
  Strings files;        // sorted
  std::vector<Object> objects;
  std::vector<Binary> binaries;
  std::string fingerprints{};  // packed; "" if it has none

  std::optional<uint32_t> file(std::string_view path) const;
};

// Reads a map file: whittle's, or vLLM's of version 1 or 2. Throws Error.
KernelMap read_kernel_map(const std::string& path);

}  // namespace whittle::evidence

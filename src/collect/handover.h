// What one step's jobs got from outside the commit, and which earlier step may have made it.
//
// A build step reads a source, and a later step's recording never mentions that source. Whittle
// still follows it there if it ended up in a mapped binary or in a plain copy. But the build step
// may also have joined it into another file, packed it, or installed the binary elsewhere:
//
//   build:  ninja -C build && tar -cf /stage/kernels.tar build/*.ptx
//   test:   run-kernels /stage/kernels.tar
//
// So each step's files are sorted into those that it made and those that it was given, and the two
// sides are matched. An artifact may be put anywhere, so they are matched by name, or else by a
// hash of their bytes.
#pragma once

#include "collect/builds.h"

namespace whittle::collect {

struct Handover {
  struct Made {
    bool built = false;     // by a compile, a link, CMake or a builder of Python packages
    bool by_other = false;  // by anything but those and a copier
    bool outside = false;   // of the checkout and the mapped build folders, so no map has it
  };
  struct Used {
    bool content = false;  // it was read or run, and is no mapped code and no copy of a source
    bool given = false;    // the job did not make it, and it may well be the project's
    bool outside = false;
    bool is_code = false;
    // Of a file that the job did not write, and that is no copy of a source.
    std::set<std::string> hashes{};
    int64_t date = 0;
    bool mapped = false;
    bool in_checkout = false;  // or in a mapped build folder
  };

  // Both by the file's name.
  std::map<std::string, Made, std::less<>> made;
  std::map<std::string, Used, std::less<>> used;
  std::map<std::string, std::string> made_by_hash;  // their names
  bool runs_mapped_code = false;
  int64_t started = INT64_MAX;  // its first job

  void add(const RecordingFile& file, const Snapshot& snapshot, const Locator& locator,
           const Products& products, const config::Known& known);
  // True if it read a file of this name that it did not write.
  bool reads(std::string_view name) const;
};

// The names of Fact::Received that hold between two steps. `producer` is null if it was not seen.
// `producers` are all that were.
std::set<std::string_view> received(const Handover& consumer, const Handover* producer,
                                    const std::vector<const Handover*>& producers);

// The producer's archives and wheels that the consumer only unpacked, to run mapped code.
Strings unpacked(const Handover& consumer, const Handover& producer);

// A file that the step was given and that none of `producers` made, so that nothing says what went
// into it; or "".
std::string built_elsewhere(const Handover& consumer,
                            const std::vector<const Handover*>& producers);

}  // namespace whittle::collect

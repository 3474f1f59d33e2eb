// Gives an address a fingerprint that does not depend on where things lie.
//
// Code counts by its name, since whoever runs it enters it. Data counts by its content, with all
// the data that it points to. Strings, constants and jump tables have no symbols, so their ends are
// inferred; bytes that nothing is found to use are reported, and count for whoever loads the
// binary.
//
// `puts(names[i])` refers to `names`, which points to "add" and "mul". Changing "mul" changes the
// fingerprint of `names`, and so that of the function. Moving both strings changes neither.
#pragma once

#include <set>

#include "build/fingerprint/code.h"
#include "build/fingerprint/hash.h"

namespace whittle::fingerprint {

class Data {
 public:
  // `code` has an entry for each of the image's pieces.
  // The lists of initialisers are read without the functions at `unlisted`.
  Data(const LinkedBinary& image, const std::vector<Code>& code, const Normalizer& normalizer,
       const std::set<uint64_t>& unlisted);

  // First, everything that will be asked for is added. The result is a handle.
  size_t add(const Reference& reference);
  // Those of the data that nothing added so far uses.
  std::vector<size_t> add_unused();
  // Then this is called once.
  void settle();
  uint64_t hash(size_t handle) const { return nodes_[handle].hash; }

  // Hashes of the strings that could be the names of symbols.
  std::set<uint64_t> words;

 private:
  struct Node {
    uint64_t hash = 0;
    std::vector<size_t> parts{};
  };
  using Span = std::pair<uint64_t, uint64_t>;

  size_t leaf(uint64_t hash);
  uint64_t name_of_code(uint64_t address) const;
  uint64_t next_after(const std::vector<uint64_t>& borders, uint64_t address) const;
  size_t add_span(Span span);
  std::optional<size_t> add_offsets(Span span);
  size_t add_unnamed(const Reference& reference);
  void read_span(Span span, size_t node);
  void read_pending();

  const LinkedBinary& image_;
  const std::vector<Code>& code_;
  const Normalizer& normalizer_;
  const std::set<uint64_t>& unlisted_;
  std::vector<uint64_t> taken_;     // where an object starts, or an address is taken
  std::vector<uint64_t> accessed_;  // those, and where something is read or written
  std::vector<Node> nodes_;
  std::map<Span, size_t> spans_;
  std::vector<std::pair<Span, size_t>> pending_;
};

// True for the functions by which a GPU runtime learns of a binary's kernels.
bool registers_kernels(std::string_view symbol);

}  // namespace whittle::fingerprint

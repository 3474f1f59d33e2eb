#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

struct Elf;

namespace whittle::buildmap {

// A view of an ELF image, which must outlive it. Every method throws Error on a damaged one.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    std::string_view bytes;
    uint32_t type = 0;
    uint64_t flags = 0;
    uint64_t address = 0;
    uint64_t size = 0;  // also of one that has no bytes
    uint32_t info = 0;
  };
  struct Relocation {
    size_t section = 0;  // that lists it, as sections() counts
    uint64_t place = 0;
    uint32_t type = 0;
    std::string_view symbol;
    std::optional<uint64_t> value;  // of the symbol, if it is defined here
    int64_t addend = 0;
  };
  struct Symbol {
    std::string_view name;
    bool function = false;
    bool defined = false;
    uint8_t other = 0;
    uint8_t type = 0;
    uint8_t binding = 0;
    bool dynamic = false;  // of the table that the loader reads
    size_t section = 0;    // from 1
    uint64_t value = 0;
    uint64_t size = 0;
  };

  explicit ElfFile(std::string_view image);

  bool relocatable() const;
  bool linked() const;  // an executable or a shared library
  bool position_independent() const;
  unsigned machine() const { return machine_; }
  std::vector<Section> sections() const;
  std::vector<Symbol> symbols() const;
  std::vector<Relocation> relocations() const;
  // Each one's type and flags.
  std::vector<std::pair<uint32_t, uint32_t>> segments() const;
  // Marks by which the recorder knows a copy, even a stripped one.
  Strings identities() const;

 private:
  std::string_view slice(uint64_t offset, uint64_t size) const;

  std::string_view image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  unsigned type_ = 0;
  unsigned machine_ = 0;
};

}  // namespace whittle::buildmap

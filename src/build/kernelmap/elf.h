#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

struct Elf;

namespace whittle::kernelmap {

// A view of an ELF image, which must outlive it. Every method throws Error on a damaged one.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    std::string_view bytes;
  };
  struct Symbol {
    std::string_view name;
    bool function = false;
    bool defined = false;
    uint8_t other = 0;
  };

  explicit ElfFile(std::string_view image);

  bool relocatable() const;
  bool linked() const;  // an executable or a shared library
  unsigned machine() const { return machine_; }
  std::vector<Section> sections() const;
  std::vector<Symbol> symbols() const;
  // Marks by which the recorder knows a copy, even a stripped one. See docs/kernel-map.md.
  Strings identities() const;

 private:
  std::string_view slice(uint64_t offset, uint64_t size) const;

  std::string_view image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  unsigned type_ = 0;
  unsigned machine_ = 0;
};

}  // namespace whittle::kernelmap

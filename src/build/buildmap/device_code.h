#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Every function throws Error on what it cannot vouch for.
#include "base/error.h"
#include "base/text.h"

namespace whittle::buildmap {

// The build is sound, but what went into one of its objects cannot be told.
class NotUnderstood : public Error {
 public:
  using Error::Error;
};

// What an object offers to the linker, and asks of it.
struct Linkage {
  Strings strong;  // these two are defined
  Strings weak;
  Strings needed;
  Strings wanted;             // weakly, which takes no member from an archive
  bool acts_at_load = false;  // it has a section that is more than code or data
};

class ElfFile;
Linkage linkage_of(const ElfFile& elf);

struct DeviceCode {
  std::string backend;               // "" if the object has none
  std::set<std::string> kernels;     // normalised
  std::set<std::string> targets;     // "sm_90", "hipv4-amdgcn-amd-amdhsa--gfx942"
  bool instrumented = false;         // its host functions report when they are entered
  bool own_entry_hook = false;       // it takes those reports, so the recorder gets none
  bool optimised_alone = true;       // and not again when it is linked
  std::set<std::string> host_names;  // the identifiers in their symbols
  Linkage linkage;
};

// The code for one kind of GPU, as a fat binary or a bundle holds it.
struct DeviceImage {
  enum class Kind : uint8_t { Cubin, Ptx, AmdCode };
  enum class Packing : uint8_t { None, Zstd, Lz4 };

  Kind kind;
  std::string target;
  std::string_view bytes;
  Packing packing = Packing::None;
  size_t size = 0;                             // unpacked
  std::shared_ptr<const std::string> owner{};  // of `bytes`, if its bundle was packed

  // `plain` holds the result, if it is packed.
  std::string_view unpack(std::string& plain) const;
};

std::vector<DeviceImage> images_in_fatbins(std::string_view bytes);
std::vector<DeviceImage> images_in_bundles(std::string_view bytes);

constexpr size_t kLargestDeviceImage = size_t{1} << 30U;

// Reads a relocatable host object.
DeviceCode read_object(std::string_view image);

// The contents of `.nv_fatbin` or `__nv_relfatbin`.
void read_fatbins(std::string_view bytes, DeviceCode& code);

// The contents of `.hip_fatbin`.
void read_bundles(std::string_view bytes, DeviceCode& code);

}  // namespace whittle::buildmap

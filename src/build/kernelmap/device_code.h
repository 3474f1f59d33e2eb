#pragma once

#include <set>
#include <string>
#include <string_view>

// Every function throws Error on what it cannot vouch for.
namespace whittle::kernelmap {

struct DeviceCode {
  std::string backend;               // "" if the object has none
  std::set<std::string> kernels;     // normalised
  std::set<std::string> targets;     // "sm_90", "hipv4-amdgcn-amd-amdhsa--gfx942"
  bool instrumented = false;         // its host functions report when they are entered
  bool own_entry_hook = false;       // it takes those reports, so the recorder gets none
  std::set<std::string> host_names;  // if so, the identifiers in their symbols
};

constexpr size_t kLargestDeviceImage = size_t{1} << 30U;

// Reads a relocatable host object.
DeviceCode read_object(std::string_view image);

// The contents of `.nv_fatbin` or `__nv_relfatbin`.
void read_fatbins(std::string_view bytes, DeviceCode& code);

// The contents of `.hip_fatbin`.
void read_bundles(std::string_view bytes, DeviceCode& code);

}  // namespace whittle::kernelmap

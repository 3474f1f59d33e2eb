#include <elf.h>

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "build/buildmap/device_code.h"
#include "build/buildmap/elf.h"
#include "evidence/kernel_name.h"

namespace whittle::buildmap {
namespace {

constexpr std::string_view kStub = "__device_stub__";
constexpr std::string_view kBundleSection = "__CLANG_OFFLOAD_BUNDLE__";

// _Z19__device_stub__fillPf is the host's stub for _Z4fillPf.
std::string kernel_of_stub(std::string_view stub) {
  const size_t at = stub.find(kStub);
  const std::string_view rest = stub.substr(at + kStub.size());
  if (at == 0) return std::string(rest);
  for (size_t digits = 2; digits <= 3 && digits < at; ++digits) {
    const auto length =
        static_cast<size_t>(parse_int(stub.substr(at - digits, digits)).value_or(0));
    if (length <= kStub.size() || length - kStub.size() > rest.size()) continue;
    std::string name = std::string(stub.substr(0, at - digits))
                           .append(std::to_string(length - kStub.size()))
                           .append(rest);
    if (evidence::qualified_name(name).back() == rest.substr(0, length - kStub.size())) return name;
  }
  throw Error("cannot tell which kernel " + std::string(stub) + " starts");
}

void claim(DeviceCode& code, const std::string& backend) {
  if (!code.backend.empty() && code.backend != backend)
    throw Error("it holds both CUDA and HIP code");
  code.backend = backend;
}

// Nothing finds what lies in such a section but by a symbol.
bool is_passive(const ElfFile::Section& section) {
  return (section.flags & SHF_ALLOC) == 0 || section.size == 0 ||
         is_one_of(section.name.substr(0, section.name.find('.', 1)),
                   ".text .data .rodata .bss .tdata .tbss .ldata .lrodata .lbss .eh_frame .sframe "
                   ".gcc_except_table .note");
}

Linkage linkage_of(const ElfFile& elf, const std::vector<ElfFile::Symbol>& symbols) {
  Linkage linkage;
  linkage.acts_at_load = !std::ranges::all_of(elf.sections(), is_passive);
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.binding == STB_LOCAL) continue;
    const bool strong = symbol.binding == STB_GLOBAL;
    Strings& defined = strong ? linkage.strong : linkage.weak;
    Strings& undefined = strong ? linkage.needed : linkage.wanted;
    (symbol.defined ? defined : undefined).emplace_back(symbol.name);
  }
  return linkage;
}

}  // namespace

Linkage linkage_of(const ElfFile& elf) { return linkage_of(elf, elf.symbols()); }

DeviceCode read_object(std::string_view image) {
  DeviceCode code;
  if (image.starts_with("BC\xC0\xDE")) {
    if (contains(image, "RegisterFatBinary") || contains(image, "RegisterLinkedBinary"))
      throw NotUnderstood("its device code lies inside LLVM bitcode");
    code.optimised_alone = false;
    return code;
  }
  const ElfFile elf(image);
  if (!elf.relocatable() || elf.machine() == 190 || elf.machine() == 224)
    throw Error("it is not a relocatable host object");
  bool bitcode = false;
  for (const ElfFile::Section& section : elf.sections()) {
    const std::string_view name = section.name;
    const std::string_view bytes = section.bytes;
    if (name == ".nv_fatbin" || name == "__nv_relfatbin") {
      claim(code, "cuda");
      read_fatbins(bytes, code);
    } else if (name == ".hip_fatbin") {
      claim(code, "rocm");
      read_bundles(bytes, code);
    } else if (name.starts_with(kBundleSection) || name == ".llvm.offloading") {
      if (contains(name, "openmp") || (name == ".llvm.offloading" && !contains(bytes, "amdgcn")))
        throw NotUnderstood("its kind of offloading is not supported");
      claim(code, "rocm");
      bitcode = true;
      if (contains(name, "amdgcn")) code.targets.emplace(name.substr(kBundleSection.size()));
    } else if (name.starts_with(".gnu.lto_") || name == ".llvm.lto") {
      code.optimised_alone = false;
    }
  }
  const std::vector<ElfFile::Symbol> symbols = elf.symbols();
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.name == "__cyg_profile_func_enter")
      (symbol.defined ? code.own_entry_hook : code.instrumented) = true;
    const bool registers =
        symbol.name == "__cudaRegisterFunction" || symbol.name == "__hipRegisterFunction";
    if (registers && code.backend.empty() && !symbol.defined)
      throw NotUnderstood("it registers kernels, but its device code was not found");
    // With -fgpu-rdc the device code is still bitcode, but the host has a stub for each kernel.
    if (bitcode && symbol.function && symbol.defined && contains(symbol.name, kStub)) {
      code.kernels.insert(evidence::normal_kernel_name(kernel_of_stub(symbol.name)));
    }
  }
  std::unordered_set<std::string_view> names;
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.defined && !symbol.function) continue;
    for (const std::string_view name : evidence::identifiers_in(symbol.name)) {
      if (!name.empty() && !is_digit(name.front())) names.insert(name);
    }
  }
  for (const std::string_view name : names) code.host_names.emplace(name);
  code.linkage = linkage_of(elf, symbols);
  return code;
}

}  // namespace whittle::buildmap

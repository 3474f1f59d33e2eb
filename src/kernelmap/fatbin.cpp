#include <lz4.h>

#include "base/bytes.h"
#include "base/compress.h"
#include "evidence/kernel_name.h"
#include "kernelmap/device_code.h"
#include "kernelmap/elf.h"

namespace whittle::kernelmap {
namespace {

constexpr uint64_t kMagic = 0xBA55ED50;
constexpr uint64_t kPtx = 1;
constexpr uint64_t kCubin = 2;
constexpr uint64_t kLtoIr = 8;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kLz4 = 0x2000;
constexpr unsigned kCudaMachine = 190;
constexpr unsigned kEntryPoint = 0x10;

uint64_t field(std::string_view header, size_t offset, size_t size) {
  ByteReader in(header);
  in.take(offset);
  return in.fixed(size);
}

std::string unlz4(std::string_view packed, size_t size) {
  // No block grows more than 255-fold, which bounds what a lying header can allocate.
  if (size / 256 > packed.size() || packed.size() > kLargestDeviceImage)
    throw Error("the LZ4 data is damaged");
  std::string plain(size, '\0');
  const int got = LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()),
                                      static_cast<int>(size));
  if (got < 0) throw Error("the LZ4 data is damaged");
  plain.resize(static_cast<size_t>(got));
  return plain;
}

void read_cubin(std::string_view image, DeviceCode& code) {
  const ElfFile elf(image);
  if (elf.machine() != kCudaMachine) throw Error("a cubin is not CUDA code");
  const auto symbols = elf.symbols();
  if (symbols.empty()) throw Error("a cubin has no symbols");
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.function && symbol.defined && (symbol.other & kEntryPoint) != 0)
      code.kernels.insert(evidence::normal_kernel_name(symbol.name));
  }
}

void read_ptx(std::string_view text, DeviceCode& code) {
  constexpr std::string_view kEntry = ".entry";
  if (!contains(text, ".version")) throw Error("the PTX is damaged");
  for (size_t at = text.find(kEntry); at != std::string_view::npos;
       at = text.find(kEntry, at + 1)) {
    const size_t line = text.rfind('\n', at) + 1;
    const std::string_view before = text.substr(line, at - line);
    std::string_view name = text.substr(at + kEntry.size());
    if (contains(before, ".extern") || contains(before, "//") || contains(before, "\"") ||
        name.empty() || !is_space(name[0]))
      continue;
    while (!name.empty() && is_space(name.front())) name.remove_prefix(1);
    code.kernels.insert(
        evidence::normal_kernel_name(name.substr(0, name.find_first_of("( \t\r\n"))));
  }
}

void read_entries(ByteReader in, DeviceCode& code) {
  bool lto = false;
  bool readable = false;
  while (!in.done()) {
    const std::string_view header = in.take(field(in.rest(), 4, 4));
    const uint64_t kind = field(header, 0, 2);
    const uint64_t flags = field(header, 40, 8);
    std::string_view payload = in.take(field(header, 8, 8));
    lto = lto || kind == kLtoIr;
    if (kind == kLtoIr) continue;
    if (kind != kPtx && kind != kCubin)
      throw Error("a fatbin entry is of unknown kind " + std::to_string(kind));
    std::string plain;
    if ((flags & (kZstd | kLz4)) != 0) {
      const std::string_view packed = ByteReader(payload).take(field(header, 16, 4));
      const uint64_t size = field(header, 56, 8);
      if (size > kLargestDeviceImage) throw Error("a fatbin entry claims to be over 1 GiB");
      plain = (flags & kZstd) != 0 ? unzstd(packed, size) : unlz4(packed, size);
      payload = plain;
    }
    (kind == kCubin ? read_cubin : read_ptx)(payload, code);
    code.targets.insert((kind == kCubin ? "sm_" : "compute_") +
                        std::to_string(field(header, 28, 4)));
    readable = true;
  }
  if (!readable)
    throw Error(lto ? "device code that is only LTO IR is not supported" : "a fatbin is empty");
}

}  // namespace

void read_fatbins(std::string_view bytes, DeviceCode& code) {
  ByteReader in(bytes);
  do {
    if (in.fixed(4) != kMagic || in.fixed(2) != 1 || in.fixed(2) != 16)
      throw Error("a fatbin's header is not recognised");
    read_entries(ByteReader(in.take(in.fixed(8))), code);
    in.skip_zeros();
  } while (!in.done());
}

}  // namespace whittle::kernelmap

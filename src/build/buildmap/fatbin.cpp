#include <lz4.h>

#include <unordered_set>

#include "base/bytes.h"
#include "base/compress.h"
#include "build/buildmap/device_code.h"
#include "build/buildmap/elf.h"
#include "evidence/kernel_name.h"

namespace whittle::buildmap {
namespace {

constexpr uint64_t kMagic = 0xBA55ED50;
constexpr uint64_t kPtx = 1;
constexpr uint64_t kCubin = 2;
constexpr uint64_t kLtoIr = 8;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kLargeCubin = 200000;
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

// A cubin's table of sections is at its end, but ptxas puts the section names, the symbol names and
// the symbols first, in that order, so most of a large one need not be unpacked. The result is
// believed only if it accounts for every `.text.NAME` section, of which each kernel has one.
bool read_cubin_front(std::string_view front, DeviceCode& code) {
  constexpr std::string_view kTableStart("\0.shstrtab\0.strtab\0.symtab\0", 27);
  constexpr size_t kHeader = 64;
  constexpr size_t kSymbolSize = 24;
  const size_t names = front.find(kTableStart, kHeader + 1);
  if (!front.starts_with("\177ELF\2") || !front.substr(kHeader).starts_with(kTableStart) ||
      field(front, 18, 2) != kCudaMachine || names == std::string_view::npos)
    return false;
  std::unordered_set<std::string_view> unmatched;
  for (size_t at = kHeader, end = 0; at < names; at = end + 1) {
    end = front.find('\0', at);
    if (front.substr(at).starts_with(".text."))
      unmatched.insert(front.substr(at + 6, end - at - 6));
  }
  // The symbols start, aligned, with one that is all zeros.
  size_t at = front.find(std::string(kSymbolSize, '\0'), names);
  if (at == std::string_view::npos || unmatched.empty()) return false;
  const std::string_view strings = front.substr(names, at + 1 - names);
  std::vector<std::string_view> kernels;
  for (at = (at + 8) / 8 * 8; !unmatched.empty() && at + kSymbolSize <= front.size();
       at += kSymbolSize) {
    const std::string_view symbol = front.substr(at, kSymbolSize);
    if (field(symbol, 0, 4) >= strings.size()) return false;
    const std::string_view name = strings.data() + field(symbol, 0, 4);
    const bool defined_function = (field(symbol, 4, 1) & 0xFU) == 2 && field(symbol, 6, 2) != 0;
    if (defined_function && unmatched.erase(name) != 0 && (field(symbol, 5, 1) & kEntryPoint) != 0)
      kernels.push_back(name);
  }
  if (!unmatched.empty()) return false;
  for (const std::string_view name : kernels)
    code.kernels.insert(evidence::normal_kernel_name(name));
  return true;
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

void add_entries(ByteReader in, std::vector<DeviceImage>& images) {
  const size_t before = images.size();
  bool lto = false;
  while (!in.done()) {
    const std::string_view header = in.take(field(in.rest(), 4, 4));
    const uint64_t kind = field(header, 0, 2);
    const uint64_t flags = field(header, 40, 8);
    const std::string_view payload = in.take(field(header, 8, 8));
    lto = lto || kind == kLtoIr;
    if (kind == kLtoIr) continue;
    if (kind != kPtx && kind != kCubin)
      throw Error("a fatbin entry is of unknown kind " + std::to_string(kind));
    DeviceImage& image = images.emplace_back(DeviceImage{
        kind == kCubin ? DeviceImage::Kind::Cubin : DeviceImage::Kind::Ptx,
        (kind == kCubin ? "sm_" : "compute_") + std::to_string(field(header, 28, 4)), payload});
    if ((flags & (kZstd | kLz4)) == 0) continue;
    image.packing = (flags & kZstd) != 0 ? DeviceImage::Packing::Zstd : DeviceImage::Packing::Lz4;
    image.bytes = ByteReader(payload).take(field(header, 16, 4));
    image.size = field(header, 56, 8);
    if (image.size > kLargestDeviceImage) throw Error("a fatbin entry claims to be over 1 GiB");
  }
  if (images.size() == before)
    throw Error(lto ? "device code that is only LTO IR is not supported" : "a fatbin is empty");
}

}  // namespace

std::string_view DeviceImage::unpack(std::string& plain) const {
  if (packing == Packing::None) return bytes;
  return plain = packing == Packing::Zstd ? unzstd(bytes, size) : unlz4(bytes, size);
}

std::vector<DeviceImage> images_in_fatbins(std::string_view bytes) {
  std::vector<DeviceImage> images;
  ByteReader in(bytes);
  do {
    if (in.fixed(4) != kMagic || in.fixed(2) != 1 || in.fixed(2) != 16)
      throw Error("a fatbin's header is not recognised");
    add_entries(ByteReader(in.take(in.fixed(8))), images);
    in.skip_zeros();
  } while (!in.done());
  return images;
}

void read_fatbins(std::string_view bytes, DeviceCode& code) {
  for (const DeviceImage& image : images_in_fatbins(bytes)) {
    const bool cubin = image.kind == DeviceImage::Kind::Cubin;
    const bool done =
        cubin && image.packing == DeviceImage::Packing::Zstd && image.size > kLargeCubin &&
        unzstd_until(image.bytes, image.size / 2,
                     [&](std::string_view front) { return read_cubin_front(front, code); });
    std::string plain;
    if (!done) (cubin ? read_cubin : read_ptx)(image.unpack(plain), code);
    code.targets.insert(image.target);
  }
}

}  // namespace whittle::buildmap

#include <algorithm>

#include "base/bytes.h"
#include "base/compress.h"
#include "build/buildmap/device_code.h"
#include "build/buildmap/elf.h"
#include "evidence/kernel_name.h"

namespace whittle::buildmap {
namespace {

constexpr std::string_view kPlainMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr unsigned kAmdGpuMachine = 224;

// A kernel is a function NAME with a descriptor NAME.kd.
void read_code_object(std::string_view image, DeviceCode& code) {
  const ElfFile elf(image);
  if (elf.machine() != kAmdGpuMachine)
    throw Error("a bundle holds code that is not for an AMD GPU");
  const auto symbols = elf.symbols();
  std::set<std::string_view> functions;
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.function && symbol.defined) functions.insert(symbol.name);
  }
  for (const ElfFile::Symbol& symbol : symbols) {
    if (!symbol.defined || !symbol.name.ends_with(".kd")) continue;
    if (!functions.contains(symbol.name.substr(0, symbol.name.size() - 3)))
      throw Error("a kernel descriptor has no function");
    code.kernels.insert(evidence::normal_kernel_name(symbol.name));
  }
}

// Each returns the size of the bundle at the front of `bytes`.
size_t read_plain(std::string_view bytes, std::vector<DeviceImage>& images) {
  ByteReader in(bytes);
  if (in.take(kPlainMagic.size()) != kPlainMagic)
    throw Error("a bundle's header is not recognised");
  size_t end = 0;
  for (uint64_t left = in.fixed(8); left > 0; --left) {
    ByteReader payload(bytes);
    const size_t offset = payload.take(in.fixed(8)).size();
    const std::string_view image = payload.take(in.fixed(8));
    const std::string_view id = in.take(in.fixed(8));
    if (id.starts_with("host-")) continue;
    if (!id.starts_with("hip") || !contains(id, "-amdgcn-"))
      throw Error("a bundle is for an unknown target");
    images.push_back({DeviceImage::Kind::AmdCode, std::string(id), image});
    end = std::max(end, offset + image.size());
  }
  if (end == 0) throw Error("a bundle has no GPU code");
  return end;
}

size_t read_compressed(std::string_view bytes, std::vector<DeviceImage>& images) {
  ByteReader in(bytes.substr(kCompressedMagic.size()));
  const uint64_t version = in.fixed(2);
  const uint64_t method = in.fixed(2);
  if (version < 1 || version > 3 || method > 1)
    throw Error("a compressed bundle is of an unknown version");
  const size_t width = version == 3 ? 8 : 4;
  const uint64_t total = version == 1 ? bytes.size() : in.fixed(width);
  const uint64_t size = in.fixed(width);
  in.take(8);  // a hash
  const size_t header = bytes.size() - in.rest().size();
  if (total < header || size > kLargestDeviceImage)
    throw Error("a compressed bundle's sizes are wrong");
  const std::string_view packed = in.take(total - header);
  // Version 1 does not say where it ends, so a second one behind it could not be found.
  if (version == 1 && contains(packed, std::string_view("\0CCOB\1\0", 7)))
    throw Error("several version 1 bundles in one object are not supported");
  const auto plain = std::make_shared<const std::string>(method == 1 ? unzstd(packed, size)
                                                                     : gunzip(packed, size));
  const size_t first = images.size();
  read_plain(*plain, images);
  for (size_t i = first; i < images.size(); ++i) images[i].owner = plain;
  return total;
}

}  // namespace

std::vector<DeviceImage> images_in_bundles(std::string_view bytes) {
  std::vector<DeviceImage> images;
  ByteReader in(bytes);
  do {
    in.take(in.rest().starts_with(kCompressedMagic) ? read_compressed(in.rest(), images)
                                                    : read_plain(in.rest(), images));
    in.skip_zeros();
  } while (!in.done());
  return images;
}

void read_bundles(std::string_view bytes, DeviceCode& code) {
  for (const DeviceImage& image : images_in_bundles(bytes)) {
    read_code_object(image.bytes, code);
    code.targets.insert(image.target);
  }
}

}  // namespace whittle::buildmap

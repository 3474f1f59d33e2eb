#include "git/packs.h"

#include <arpa/inet.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace whittle::git {
namespace {

namespace fs = std::filesystem;

// Version 2: a header, 256 counts, and then for all objects their ids, checksums and offsets.
bool stays_within(const fs::path& index, uintmax_t pack_size) {
  constexpr uint32_t kMagic = 0xff744f63;
  constexpr uint32_t kLarge = 1U << 31U;
  std::ifstream in(index, std::ios::binary);
  std::vector<uint32_t> words(258);
  const auto read = [&] {
    in.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(4 * words.size()));
    return in.good();
  };
  if (!read() || ntohl(words[0]) != kMagic) return true;  // libgit2 refuses it by itself
  size_t left = ntohl(words.back());
  in.seekg(static_cast<std::streamoff>(24 * left), std::ios::cur);
  for (; left > 0; left -= words.size()) {
    words.resize(std::min<size_t>(left, 16384));
    if (!read()) return true;
    uint32_t furthest = 0;
    for (const uint32_t word : words) furthest = std::max(furthest, ntohl(word));
    if (furthest >= pack_size && pack_size < kLarge) return false;
  }
  return true;
}

void check_folder(const fs::path& objects) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(objects / "pack", absent)) {
    if (entry.path().extension() != ".idx") continue;
    const uintmax_t size = fs::file_size(fs::path(entry.path()).replace_extension(".pack"), absent);
    if (!absent && !stays_within(entry.path(), size))
      throw Error("the clone is damaged: " + entry.path().string() + " does not fit its pack");
  }
}

}  // namespace

void check_pack_indexes(const std::string& objects) {
  check_folder(objects);
  std::ifstream alternates(objects + "/info/alternates");
  for (std::string line; std::getline(alternates, line);) check_folder(fs::path(objects) / line);
}

}  // namespace whittle::git

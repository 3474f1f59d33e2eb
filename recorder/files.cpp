#include "files.h"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <vector>

#include "binary_id.h"
#include "format.h"

namespace whittle::recorder {
namespace {

// FIPS 180-4. The recorder may link nothing but libc, so it cannot borrow one.
void sha1_block(const unsigned char* block, std::array<uint32_t, 5>& state) {
  std::array<uint32_t, 16> w{};
  for (size_t i = 0; i < 16; ++i, block += 4)
    w[i] =
        uint32_t{block[0]} << 24U | uint32_t{block[1]} << 16U | uint32_t{block[2]} << 8U | block[3];
  auto [a, b, c, d, e] = state;
#pragma GCC unroll 80
  for (size_t i = 0; i < 80; ++i) {
    if (i >= 16)
      w[i % 16] = std::rotl(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ w[i % 16], 1);
    const uint32_t mixed = i < 20   ? (d ^ (b & (c ^ d))) + 0x5A827999
                           : i < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                           : i < 60 ? ((b & c) | (d & (b | c))) + 0x8F1BBCDC
                                    : (b ^ c ^ d) + 0xCA62C1D6;
    const uint32_t next = std::rotl(a, 5) + mixed + e + w[i % 16];
    e = d;
    d = c;
    c = std::rotl(b, 30);
    b = a;
    a = next;
  }
  state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d, state[4] + e};
}

std::string sha1(std::string message) {
  const uint64_t bits = message.size() * 8;
  message += '\x80';
  message.append((120 - message.size() % 64) % 64, '\0');
  for (unsigned shift = 64; shift > 0;) message += static_cast<char>(bits >> (shift -= 8));
  std::array<uint32_t, 5> state{0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  for (size_t at = 0; at < message.size(); at += 64)
    sha1_block(reinterpret_cast<const unsigned char*>(message.data()) + at, state);
  std::array<char, 41> hex{};
  std::snprintf(hex.data(), hex.size(), "%08x%08x%08x%08x%08x", state[0], state[1], state[2],
                state[3], state[4]);
  return hex.data();
}

// Empty if the file is shorter than it claims.
template <class T>
std::vector<T> read_array(std::ifstream& file, uint64_t offset, uint64_t bytes) {
  const auto size = static_cast<uint64_t>(file.seekg(0, std::ios::end).tellg());
  if (!file || offset > size || bytes > size - offset) return {};
  std::vector<T> items(bytes / sizeof(T));
  file.seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(items.data()),
            static_cast<std::streamsize>(items.size() * sizeof(T)));
  return items;
}

}  // namespace

std::string blob_id_of(const std::string& path) {
  struct stat info {};
  if (lstat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode) || info.st_size > 32 << 20)
    return "";
  std::ifstream file(path, std::ios::binary);
  std::array<char, SELFMAG> start{};
  if (!file ||
      (file.read(start.data(), start.size()) && std::memcmp(start.data(), ELFMAG, SELFMAG) == 0))
    return "";
  file.clear();
  std::string object = "blob " + std::to_string(info.st_size) + '\0';
  const size_t header = object.size();
  object.reserve(header + static_cast<size_t>(info.st_size) + 128);
  object.resize(header + static_cast<size_t>(info.st_size));
  return file.seekg(0).read(object.data() + header, info.st_size) ? sha1(std::move(object)) : "";
}

std::string hash_of_ends(const std::string& path, int64_t size) {
  const int64_t end = std::min<int64_t>(size, 2048);
  std::ifstream file(path, std::ios::binary);
  std::string ends(static_cast<size_t>(2 * end), '\0');
  file.read(ends.data(), end).seekg(size - end).read(ends.data() + end, end);
  ends += std::to_string(size);
  return std::to_string(whittle_name_digest(ends.data(), ends.size()));
}

std::string binary_ids_of(const std::string& path) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return "";
  std::ifstream file(path, std::ios::binary);
  const auto header = read_array<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return "";
  for (const Elf64_Phdr& segment :
       read_array<Elf64_Phdr>(file, header[0].e_phoff, header[0].e_phnum * sizeof(Elf64_Phdr))) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const auto code = read_array<unsigned char>(file, segment.p_offset, segment.p_filesz);
    std::array<char, 32> id{};
    std::snprintf(id.data(), id.size(), "code:%016llx",
                  static_cast<unsigned long long>(
                      whittle_code_id(code.data(), code.size(), segment.p_offset)));
    return id.data();
  }
  return "";
}

std::multimap<uint64_t, std::string> functions_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::multimap<uint64_t, std::string> functions;
  const auto header = read_array<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty()) return functions;
  const auto sections =
      read_array<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& table : sections) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) ||
        table.sh_link >= sections.size())
      continue;
    auto names =
        read_array<char>(file, sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
    names.push_back('\0');
    for (const Elf64_Sym& symbol : read_array<Elf64_Sym>(file, table.sh_offset, table.sh_size)) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value != 0 &&
          symbol.st_name < names.size()) {
        functions.emplace(symbol.st_value, &names[symbol.st_name]);
      }
    }
  }
  return functions;
}

}  // namespace whittle::recorder

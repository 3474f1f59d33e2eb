#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

// Decompressors throw Error on damaged input, and on output of more than `limit` bytes.
namespace whittle {

uint32_t checksum(std::string_view bytes);

std::string gzip(std::string_view plain);
// Takes gzip and zlib streams.
std::string gunzip(std::string_view packed, size_t limit);

std::string zstd(std::string_view plain);
// Reads one frame and ignores what follows it.
std::string unzstd(std::string_view packed, size_t limit);

// Unpacks a frame until `enough` accepts what has come so far. False if it never does within
// `limit`.
bool unzstd_until(std::string_view packed, size_t limit,
                  const std::function<bool(std::string_view)>& enough);

}  // namespace whittle

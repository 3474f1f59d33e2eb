#pragma once

#include <cstdint>
#include <map>
#include <string>

// What is read from the job's files once it has ended.
namespace whittle::recorder {

// The id that git would give the file; "" if it is no ordinary file, or a binary, or over 32 MiB.
std::string blob_id_of(const std::string& path);

// Tells most files apart without reading all of a large one.
std::string hash_of_ends(const std::string& path, int64_t size);

// How a binary is recognised, as the library writes it; "" if the file is no binary.
std::string binary_ids_of(const std::string& path);

// A binary's functions by address. An address may have several names.
std::multimap<uint64_t, std::string> functions_of(const std::string& path);

}  // namespace whittle::recorder

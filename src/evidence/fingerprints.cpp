#include "evidence/fingerprints.h"

#include <fmt/core.h>

#include "base/compress.h"
#include "base/error.h"
#include "base/unicode.h"

namespace whittle::evidence {
namespace {

// Many readers of JSON would round a number this long.
std::string hex_of(uint64_t value) { return fmt::format("{:016x}", value); }
uint64_t value_of(const Json& hex) {
  return std::strtoull(hex.get_ref<const std::string&>().c_str(), nullptr, 16);
}

Json table_json(const Fingerprints::Table& table) {
  Json out = Json::object();
  for (const auto& [name, value] : table) out[valid_utf8(name)] = hex_of(value);
  return out;
}

Fingerprints::Table table_from(const Json& object) {
  Fingerprints::Table table;
  for (const auto& [name, hex] : object.get_ref<const Json::object_t&>())
    table.emplace_hint(table.end(), name, value_of(hex));
  return table;
}

}  // namespace

Json to_json(const Fingerprints& fingerprints) {
  Json binaries = Json::object();
  for (const auto& [path, binary] : fingerprints.binaries) {
    Json& out = binaries[valid_utf8(path)] = {{"name", valid_utf8(binary.name)},
                                              {"load", hex_of(binary.load)}};
    out["functions"] = table_json(binary.functions);
    for (const std::string& name : binary.exports) out["exports"].push_back(valid_utf8(name));
  }
  Json out{{"version", 1},
           {"objects", hex_of(fingerprints.objects)},
           {"folders", fingerprints.folders},
           {"compilers", valid_utf8(fingerprints.compilers)}};
  out["binaries"] = std::move(binaries);
  out["files"] = table_json(fingerprints.files);
  out["kernels"] = table_json(fingerprints.kernels);
  return out;
}

Fingerprints fingerprints_from(const Json& document) {
  Fingerprints out{{},
                   table_from(document.at("files")),
                   table_from(document.at("kernels")),
                   value_of(document.at("objects")),
                   document.at("folders"),
                   document.at("compilers")};
  for (const auto& [path, binary] : document.at("binaries").get_ref<const Json::object_t&>())
    out.binaries[path] = {binary.at("name"), value_of(binary.at("load")),
                          table_from(binary.at("functions")),
                          binary.value("exports", std::set<std::string>())};
  return out;
}

std::string pack(const Fingerprints& fingerprints) { return zstd(to_json(fingerprints).dump()); }

Fingerprints unpack_fingerprints(std::string_view packed) {
  try {
    return fingerprints_from(parse_json(unzstd(packed, limits::kJsonBytes)));
  } catch (const Json::exception&) {
    throw Error("a map's fingerprints are damaged");
  }
}

}  // namespace whittle::evidence

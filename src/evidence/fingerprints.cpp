#include "evidence/fingerprints.h"

#include <fmt/core.h>

#include <unordered_map>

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

// Pairs of an address and the function's number in its table, whose names are long.
Json places_json(const Fingerprints::Binary& binary, const Json& functions) {
  std::unordered_map<std::string_view, size_t> numbers;
  for (const auto& [name, hash] : functions.get_ref<const Json::object_t&>())
    numbers.emplace(name, numbers.size());
  Json out = Json::array();
  for (const auto& [address, name] : binary.places) {
    out.push_back(address);
    out.push_back(numbers.at(valid_utf8(name)));
  }
  return out;
}

void read_places(const Json& places, Fingerprints::Binary& binary) {
  std::vector<const std::string*> names;
  for (const auto& [name, hash] : binary.functions) names.push_back(&name);
  for (size_t at = 0; at < places.size(); at += 2) {
    const size_t number = places.at(at + 1);
    if (number >= names.size()) throw Error("a map's fingerprints are damaged");
    binary.places.emplace_back(places.at(at), *names[number]);
  }
}

}  // namespace

Json to_json(const Fingerprints& fingerprints) {
  Json binaries = Json::object();
  Json places = Json::object();
  for (const auto& [path, binary] : fingerprints.binaries) {
    Json& out = binaries[valid_utf8(path)] = {{"name", valid_utf8(binary.name)},
                                              {"load", hex_of(binary.load)}};
    out["functions"] = table_json(binary.functions);
    if (!binary.places.empty()) places[valid_utf8(path)] = places_json(binary, out["functions"]);
    for (const std::string& name : binary.exports) out["exports"].push_back(valid_utf8(name));
  }
  // A reader of version 1 would overlook a change of `exports`.
  Json out{{"version", 2},
           {"objects", hex_of(fingerprints.objects)},
           {"folders", fingerprints.folders},
           {"compilers", valid_utf8(fingerprints.compilers)}};
  out["binaries"] = std::move(binaries);
  out["places"] = std::move(places);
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
  if (const auto all = document.find("places"); all != document.end()) {
    for (const auto& [path, places] : all->get_ref<const Json::object_t&>())
      read_places(places, out.binaries[path]);
  }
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

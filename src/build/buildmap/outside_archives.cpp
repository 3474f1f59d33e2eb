#include "build/buildmap/outside_archives.h"

#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "build/buildmap/elf.h"
#include "build/buildmap/mapped_file.h"

namespace whittle::buildmap {
namespace {

// After the magic, each member has a header of 60 bytes with its size, and is padded to be even.
std::vector<Linkage> linkages_in(std::string_view archive) {
  constexpr std::string_view kMagic = "!<arch>\n";
  constexpr size_t kHeader = 60;
  std::vector<Linkage> all;
  if (!archive.starts_with(kMagic)) return all;
  for (size_t at = kMagic.size(); at + kHeader <= archive.size();) {
    const int64_t size = parse_int(trim(archive.substr(at + 48, 10))).value_or(-1);
    if (size < 0) break;
    const std::string_view member = archive.substr(at + kHeader, static_cast<size_t>(size));
    if (member.starts_with("\177ELF")) all.push_back(linkage_of(ElfFile(member)));
    at += kHeader + member.size() + member.size() % 2;
  }
  return all;
}

// Those that act at load, and those that bring in one which does.
std::vector<bool> mattering(const std::vector<Map::Object>& members) {
  std::unordered_multimap<std::string_view, size_t> users;
  std::vector<bool> matters(members.size());
  std::vector<size_t> pending;
  for (size_t i = 0; i < members.size(); ++i) {
    for (const std::string& symbol : members[i].code.linkage.needed) users.emplace(symbol, i);
    matters[i] = members[i].code.linkage.acts_at_load;
    if (matters[i]) pending.push_back(i);
  }
  while (!pending.empty()) {
    const Linkage& linkage = members[pending.back()].code.linkage;
    pending.pop_back();
    for (const std::string& symbol : linkage.strong) {
      for (auto [at, end] = users.equal_range(symbol); at != end; ++at) {
        if (!matters[at->second]) pending.push_back(at->second);
        matters[at->second] = true;
      }
    }
  }
  return matters;
}

}  // namespace

void add_outside_members(const std::map<std::string, std::set<std::string>>& archives, Map& map) {
  std::vector<Map::Object> members;
  for (const auto& [path, binaries] : archives) {
    try {
      for (Linkage& linkage : linkages_in(MappedFile(path).bytes())) {
        Map::Object& member = members.emplace_back();
        member.source = path;
        member.dependencies = {path};
        member.binaries = binaries;
        // A test framework's main() is linked whatever the project refers to.
        if (!has(linkage.strong, "main")) member.member.of = binaries;
        // Whoever uses one of its templates has a copy of its own.
        linkage.weak.clear();
        member.code.linkage = std::move(linkage);
      }
    } catch (const Error&) {
      continue;
    }
  }
  const std::vector<bool> matters = mattering(members);
  for (size_t i = 0; i < members.size(); ++i) {
    if (matters[i]) map.objects.push_back(std::move(members[i]));
  }
}

}  // namespace whittle::buildmap

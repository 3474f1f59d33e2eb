#include "build/buildmap/members.h"

#include <elf.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "evidence/kernel_name.h"

namespace whittle::buildmap {
namespace {

// Whoever uses one of the standard library's templates has a copy of its own.
bool is_standard(std::string_view symbol) {
  return any(std::array{"_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx"},
             [&](const char* prefix) { return symbol.starts_with(prefix); });
}

void name_symbols(Map::Object& object) {
  const Linkage& linkage = object.code.linkage;
  Map::Member& member = object.member;
  // Under link-time optimisation its symbols lie in a form that is not read.
  if (!object.code.optimised_alone) member.defines.emplace("*");
  member.acts_unused = member.acts_unused || linkage.acts_at_load || !object.code.optimised_alone;
  for (const Strings* symbols : {&linkage.strong, &linkage.weak}) {
    for (const std::string& symbol : *symbols) {
      if (symbols == &linkage.weak && is_standard(symbol)) continue;
      if (const auto name = evidence::qualified_name(symbol).back(); !name.starts_with("_Z"))
        member.defines.emplace(name);
      for (const std::string_view name : evidence::identifiers_in(symbol)) {
        if (!name.empty() && !is_digit(name.front())) member.involves.emplace(name);
      }
    }
  }
  std::erase_if(member.involves, [&](auto& name) { return member.defines.contains(name); });
}

class Linker {
 public:
  explicit Linker(std::vector<Map::Object>& objects) : objects_(objects) {
    for (size_t i = 0; i < objects.size(); ++i) {
      for (const Strings* symbols : {&linkage(i).strong, &linkage(i).weak}) {
        for (const std::string& symbol : *symbols) definers_[symbol].push_back(i);
      }
    }
  }

  void relate(size_t index) {
    Map::Object& object = objects_[index];
    for (const std::string& symbol : linkage(index).needed) {
      const std::vector<size_t> found = other_definers(symbol, index);
      if (!any(found, [&](size_t i) { return is_member(i); })) continue;
      if (found.size() == 1) {
        object.needs.insert(found.front());
      } else {
        object.member.acts_unused = true;  // it may bring in any of them
      }
    }
    for (const std::string& symbol : linkage(index).wanted) {
      for (const size_t i : other_definers(symbol, index)) objects_[i].member.acts_unused = true;
    }
    if (!is_member(index)) return;
    // Once it is linked, it takes the place of a weak definition.
    if (any(linkage(index).strong,
            [&](auto& symbol) { return !other_definers(symbol, index).empty(); }))
      object.member.acts_unused = true;
    name_symbols(object);
  }

 private:
  const Linkage& linkage(size_t index) const { return objects_[index].code.linkage; }
  bool is_member(size_t index) const { return !objects_[index].member.of.empty(); }

  // Those that share a binary with the object.
  std::vector<size_t> other_definers(std::string_view symbol, size_t index) const {
    const auto all = definers_.find(symbol);
    if (all == definers_.end()) return {};
    std::vector<size_t> found = all->second;
    std::erase_if(found, [&](size_t other) {
      return other == index || std::ranges::none_of(objects_[index].binaries, [&](auto& name) {
               return objects_[other].binaries.contains(name);
             });
    });
    return found;
  }

  std::vector<Map::Object>& objects_;
  std::unordered_map<std::string_view, std::vector<size_t>> definers_;
};

}  // namespace

void add_members(const std::string& name, const ElfFile& binary, const std::vector<size_t>& members,
                 Map& map) {
  if (members.empty()) return;
  // A library gains and loses exports with each member, and symbols that may be undefined.
  const bool program = any(binary.segments(), [](auto& each) { return each.first == PT_INTERP; });
  std::unordered_set<std::string_view> exports;
  for (const ElfFile::Symbol& symbol : binary.symbols()) {
    if (symbol.dynamic && symbol.defined) exports.insert(symbol.name);
  }
  for (const size_t index : members) {
    Map::Object& object = map.objects[index];
    object.member.of.insert(name);
    if (!program ||
        any(object.code.linkage.strong, [&](auto& symbol) { return exports.contains(symbol); }))
      object.member.acts_unused = true;
  }
}

void relate_members(Map& map) {
  if (!any(map.objects, [](auto& object) { return !object.member.of.empty(); })) return;
  Linker linker(map.objects);
  for (size_t i = 0; i < map.objects.size(); ++i) linker.relate(i);
}

}  // namespace whittle::buildmap

#include "lang/cpp/host.h"

#include <fmt/core.h>

#include "base/text.h"
#include "evidence/kernel_name.h"
#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {

using evidence::BuildMap;
using evidence::Fact;

std::string_view name_in_symbol(const Entity& function) {
  if (function.name() != "operator") return function.name();
  return function.owners.empty() || has(function.specifiers, "friend") ? ""
                                                                       : function.owners.back();
}

Bitmap HostFunctions::who_loaded(const std::string& binary) const {
  return facts_.who(Fact::Loaded, binary);
}

Bitmap HostFunctions::who_only_moved(const std::string& binary) const {
  return facts_.who(Fact::ProductCopied, binary) - who_loaded(binary);
}

Bitmap HostFunctions::who_entered(Fact fact, const std::string& binary, const Entity& function) {
  const auto [found, inserted] = binaries_.try_emplace({fact, binary});
  Symbols& symbols = found->second;
  if (inserted) {
    for (const auto& symbol : facts_.names(fact, binary)) {
      for (const std::string_view name : evidence::identifiers_in(symbol.name))
        symbols.emplace(name, symbol);
    }
  }
  Bitmap who;
  const auto [first, last] = symbols.equal_range(name_in_symbol(function));
  for (auto entry = first; entry != last; ++entry) {
    const std::string_view symbol = entry->second.name;
    if (!function.member || contains(symbol, function.owners.back()) ||
        looks_like_macro(function.owners.back()))
      who |= facts_.who(entry->second);
  }
  return who;
}

void HostTouches::add(const BuildMap::Object& object, const CppImpact& reach,
                      const CppImpact* inlined, BuildImpact& build) {
  if (!reach.at_load && reach.host_functions.empty()) return;
  build.host = true;
  const Fact fact = inlined != nullptr ? Fact::EnteredPatched : Fact::EnteredInstrumented;
  const bool by_function = object.instrumented || inlined != nullptr;
  Bitmap loaders;
  build.host_untraceable = build.host_untraceable || object.binaries.empty();
  for (const uint32_t index : object.binaries) {
    const BuildMap::Binary& binary = map_.binaries[index];
    build.host_untraceable = build.host_untraceable || binary.ids.empty();
    std::string_view& widening = loaded_[binary.name];
    // A program would not have linked, and only a program goes with no extension.
    if (reach.at_load || (reach.relinks && contains(binary.name, "."))) {
      widening = reach.code_or(kRunsAtLoad);
    } else if (!by_function) {
      widening = kHostByBinary;
    }
    watched_.emplace(binary.name, fact);
    loaders |= functions_.who_loaded(binary.name);
  }
  if (!by_function) return;
  for (const auto& [function, cause] : (inlined != nullptr ? *inlined : reach).host_functions) {
    auto& [who, detail] = entered_[spelt(full_name(*function))];
    if (detail.empty()) detail = with_cause("entered " + spelt(full_name(*function)), cause);
    // The address of a function that other binaries can see may be that of their copy or stub.
    const bool local = has(function->specifiers, "static") || function->name() == "main";
    for (uint32_t i = 0; i < map_.binaries.size(); ++i) {
      if (!local || has(object.binaries, i))
        who |= functions_.who_entered(fact, map_.binaries[i].name, *function) & loaders;
    }
  }
}

void HostTouches::finish(size_t map, FileImpact& file) {
  for (auto& [name, entered] : entered_) {
    if (!entered.first.any()) continue;
    file.touches.push_back({.fact = Fact::EnteredInstrumented,
                            .subject = name,
                            .detail = entered.second,
                            .map = map,
                            .recordings = std::move(entered.first)});
  }
  for (const auto& [binary, fact] : watched_) {
    const std::string_view widening = loaded_[binary];
    const uint32_t coverage =
        fact == Fact::EnteredPatched ? evidence::kHostEntries : evidence::kHostFunctions;
    const bool everyone = !widening.empty();
    file.touches.push_back({.fact = Fact::Loaded,
                            .subject = binary,
                            .detail = fmt::format("loaded {}, whose host code changed", binary),
                            .map = map,
                            .unless_covered = everyone ? 0U : coverage,
                            .widening = everyone ? widening : kHostByBinary});
    if (everyone) continue;
    file.touches.push_back(
        {.fact = fact,
         .subject = binary,
         .name = "?",
         .detail = (fact == Fact::EnteredPatched
                        ? "its recording does not say which functions it entered in "
                        : "entered functions that have no name in ") +
                   binary,
         .map = map,
         .widening = kHostByBinary});
  }
}

}  // namespace whittle::lang::cpp

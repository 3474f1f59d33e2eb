#include "impact/host.h"

#include "base/text.h"
#include "evidence/kernel_name.h"
#include "source/words.h"

namespace whittle::impact {

using evidence::Fact;

std::string_view name_in_symbol(const source::Entity& function) {
  if (function.name() != "operator") return function.name();
  return function.owners.empty() || has(function.specifiers, "friend") ? ""
                                                                       : function.owners.back();
}

Bitmap HostFunctions::who_loaded(const std::string& binary) const {
  return facts_.who(Fact::Loaded, binary);
}

Bitmap HostFunctions::who_entered(const std::string& binary, const source::Entity& function) {
  const auto [found, fresh] = binaries_.try_emplace(binary);
  Symbols& symbols = found->second;
  if (fresh) {
    for (const auto& symbol : facts_.names(Fact::EnteredHost, binary)) {
      for (const std::string_view name : evidence::identifiers_in(symbol.first))
        symbols.emplace(name, symbol);
    }
  }
  Bitmap who;
  const auto [first, last] = symbols.equal_range(name_in_symbol(function));
  for (auto entry = first; entry != last; ++entry) {
    const auto& [symbol, recordings] = entry->second;
    if (!function.member || contains(symbol, function.owners.back()) ||
        source::looks_like_macro(function.owners.back()))
      who |= Bitmap::from_bytes(recordings);
  }
  return who;
}

}  // namespace whittle::impact

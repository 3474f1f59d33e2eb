#pragma once

#include <map>
#include <unordered_map>

#include "evidence/evidence.h"
#include "source/outline.h"

namespace whittle::impact {

// Which recordings entered a host function. A function is matched to its symbols by name alone, so
// overloads, instantiations and the lambdas inside it all count.
class HostFunctions {
 public:
  explicit HostFunctions(const evidence::StoredFacts& facts) : facts_(facts) {}

  Bitmap who_loaded(const std::string& binary) const;
  Bitmap who_entered(const std::string& binary, const source::Entity& function);

 private:
  using Symbols = std::unordered_multimap<std::string_view, evidence::StoredFacts::Named>;

  const evidence::StoredFacts& facts_;
  std::map<std::string, Symbols> binaries_;  // by each identifier in them
};

// The identifier that a function's symbols hold; "" if they need not hold any.
std::string_view name_in_symbol(const source::Entity& function);

}  // namespace whittle::impact

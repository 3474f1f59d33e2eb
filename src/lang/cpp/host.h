#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "lang/cpp/impact.h"
#include "lang/touch.h"

namespace whittle::lang::cpp {

// Which recordings entered a host function. A function is matched to its symbols by name alone, so
// overloads, instantiations and the lambdas inside it all count.
class HostFunctions {
 public:
  explicit HostFunctions(const evidence::StoredFacts& facts) : facts_(facts) {}

  Bitmap who_loaded(const std::string& binary) const;
  Bitmap who_only_moved(const std::string& binary) const;
  // `fact` is EnteredInstrumented or EnteredPatched.
  Bitmap who_entered(evidence::Fact fact, const std::string& binary, const Entity& function);

 private:
  using Symbols = std::unordered_multimap<std::string_view, evidence::StoredFacts::Named>;

  const evidence::StoredFacts& facts_;
  std::map<std::pair<evidence::Fact, std::string>, Symbols>
      binaries_;  // by each identifier in them
};

// Gathers the host code that one change reaches in one build, and turns it into touches.
class HostTouches {
 public:
  HostTouches(const evidence::BuildMap& map, HostFunctions& functions)
      : map_(map), functions_(functions) {}

  // `inlined` is null unless it holds all the functions whose machine code may have changed.
  void add(const evidence::BuildMap::Object& object, const CppImpact& reach,
           const CppImpact* inlined, BuildImpact& build);
  void finish(size_t map, FileImpact& file);

 private:
  const evidence::BuildMap& map_;
  HostFunctions& functions_;
  std::map<std::string, std::pair<Bitmap, std::string>> entered_;  // by function, with a detail
  // By binary: the code of the widening by which to load it is enough to be affected, or "".
  std::map<std::string, std::string_view> loaded_;
  std::set<std::pair<std::string, evidence::Fact>>
      watched_;  // binaries, and how their functions are
};

// The identifier that a function's symbols hold; "" if they need not hold any.
std::string_view name_in_symbol(const Entity& function);

}  // namespace whittle::lang::cpp

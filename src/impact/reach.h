// What an edit reaches inside one translation unit.
//
// Names are followed, not resolved: a declaration that mentions a changed name is affected, and its
// own name may then count as changed in turn. Overloads and namesakes can only add to the result.
//
// A change spreads in one of two strengths. A new body for a device function changes nothing but
// device code, so it passes to the kernels that inline it and leaves their host callers alone. A
// new constant, type, macro or signature changes the meaning of whatever mentions it, on both
// sides.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "impact/unit.h"

namespace whittle::impact {

struct Reach {
  // Each with the changed name that led to it; "" if it was edited itself.
  std::map<const source::Entity*, std::string_view> kernels;
  std::map<const source::Entity*, std::string_view> host_functions;
  // A kernel that has one of these as a template argument is affected too.
  std::set<std::string_view> type_arguments;
  std::set<std::string_view> linked;  // device code that other objects may call
  std::set<std::string_view> used;    // changed names that something mentions
  bool spread = false;                // beyond the bodies of kernels and host functions
  bool all_kernels = false;
  bool relinks = false;  // a symbol may be left undefined
  bool at_load = false;  // code that runs when the binary is loaded
  std::string widened;   // why whittle gave up, if it did

  void widen(std::string why);
};

// For the reasons.
source::Names full_name(const source::Entity& entity);
std::string spelt(const source::Names& parts);
std::string with_cause(std::string detail, std::string_view cause);

Reach trace(const Unit& unit, const std::vector<source::Edit>& edits,
            const evidence::KernelMap& map, const evidence::KernelMap::Object& object);

}  // namespace whittle::impact

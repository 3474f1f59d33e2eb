// What an edit reaches inside one translation unit.
//
// Names are followed, not resolved: a declaration that mentions a changed name is affected, and its
// own name may then count as changed in turn. Overloads and namesakes can only add to the result.
//
// A change spreads in one of two strengths. A new body for a device function changes nothing but
// device code, so it passes to the kernels that inline it and leaves their host callers alone. A
// new constant, type, macro or signature changes the meaning of whatever mentions it, on both
// sides.
//
//   __device__ float sq(float x) { return x * x; }
//   __global__ void norm(float* v) { *v = sq(*v); }
//   void run(float* v) { norm<<<1, 1>>>(v); }
//
// A new body for sq() gives the kernel `norm`, with the cause "sq", and no host function. A
// constant that both norm() and run() mention would give them both.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lang/cpp/unit.h"
#include "lang/cpp/widenings.h"
#include "lang/touch.h"

namespace whittle::lang::cpp {

struct CppImpact {
  // Each with the changed name that led to it; "" if it was edited itself.
  std::map<const Entity*, std::string_view> kernels;
  std::map<const Entity*, std::string_view> host_functions;
  // A kernel that has one of these as a template argument is affected too.
  std::set<std::string_view> type_arguments;
  std::set<std::string_view> linked;  // device code that other objects may call
  std::set<std::string_view> used;    // changed names that something mentions
  bool spread = false;                // beyond the bodies of kernels and host functions
  bool all_kernels = false;
  bool relinks = false;  // a symbol may be left undefined
  bool at_load = false;  // code that runs when the binary is loaded
  Widening widened;      // why whittle gave up, if it did

  void widen(Widening widening);
  std::string_view code_or(std::string_view other) const {
    return widened.code.empty() ? other : widened.code;
  }
};

// For the reasons.
Names full_name(const Entity& entity);
std::string spelt(const Names& parts);
std::string with_cause(std::string detail, std::string_view cause);

// The same, with every host function that a changed one may be inlined into.
CppImpact trace_inlining(const Unit& unit, const std::vector<Edit>& edits,
                         const evidence::BuildMap& map, const evidence::BuildMap::Object& object);

CppImpact trace(const Unit& unit, const std::vector<Edit>& edits, const evidence::BuildMap& map,
                const evidence::BuildMap::Object& object);

}  // namespace whittle::lang::cpp

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace whittle::evidence {

// A kernel's symbol without the parts that change from build to build: the hashes that nvcc and
// clang give static kernels and anonymous namespaces, and HIP's `.kd`.
std::string normal_kernel_name(std::string_view symbol);

// An initialiser, and the name under which WHITTLE_START_UP has them all.
bool is_initialiser(std::string_view symbol);

// The identifier in a symbol that Catch2 numbers afresh in each file; or "".
std::string_view numbered_part(std::string_view symbol);
// A map gives such an identifier a name that starts with this. It is also what counts as entered
// where a recording does not say which of them it was.
constexpr std::string_view kNamedCase = "CATCH2_CASE_";
extern const char* const kStartUp;

// The scopes and name of a mangled function, less anonymous namespaces and template arguments:
// {"ops", "scale"}. Any other symbol is its own name.
std::vector<std::string_view> qualified_name(std::string_view symbol);

// Every identifier in a mangled symbol, those of template arguments too, and a few that are not.
std::vector<std::string_view> identifiers_in(std::string_view symbol);

}  // namespace whittle::evidence

// The codes of this language's widenings, which docs/selection.md explains.
#pragma once

#include <string_view>

namespace whittle::lang::cpp {

constexpr std::string_view kGeneratorInput = "generator-input";
constexpr std::string_view kOpaqueObject = "opaque-object";
constexpr std::string_view kOpaqueDeclaration = "opaque-declaration";
constexpr std::string_view kConfiguringMacro = "configuring-macro";
constexpr std::string_view kUnnamedUse = "unnamed-use";
constexpr std::string_view kAllKernels = "all-kernels";
constexpr std::string_view kRunsAtLoad = "runs-at-load";
constexpr std::string_view kHostByBinary = "host-by-binary";

}  // namespace whittle::lang::cpp

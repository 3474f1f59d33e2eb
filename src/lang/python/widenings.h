// The codes of this language's widenings, which docs/selection.md explains.
#pragma once

#include <string_view>

namespace whittle::lang::python {

constexpr std::string_view kDoubtfulSyntax = "doubtful-syntax";
constexpr std::string_view kNewImport = "new-import";
constexpr std::string_view kRemovedImport = "removed-import";
constexpr std::string_view kActsAtImport = "acts-at-import";
constexpr std::string_view kUnknownEffect = "unknown-effect";
constexpr std::string_view kUnresolvedName = "unresolved-name";
constexpr std::string_view kForeignDecorator = "foreign-decorator";
constexpr std::string_view kClassShape = "class-shape";
constexpr std::string_view kSpecialName = "special-name";
constexpr std::string_view kUsedElsewhere = "used-elsewhere";
constexpr std::string_view kTooManyNames = "too-many-names";
constexpr std::string_view kNoNameIndex = "no-name-index";
constexpr std::string_view kPythonByFile = "python-by-file";

}  // namespace whittle::lang::python

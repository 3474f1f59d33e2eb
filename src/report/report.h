#pragma once

#include <string>

#include "report/summary.h"

namespace whittle::report {

// For a terminal or a CI log.
std::string text(const Summary& summary, bool colour);

// For a pull-request comment or an annotation. Long lists are cut to fit GitHub's limit.
std::string markdown(const Summary& summary);

// As "markdown", or else as text.
inline std::string render(const Summary& summary, std::string_view format, bool colour) {
  return format == "markdown" ? markdown(summary) : text(summary, colour);
}

}  // namespace whittle::report

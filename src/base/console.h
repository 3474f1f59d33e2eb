// The program's standard output and error.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace whittle {

// Writes to stdout. Throws Error if it cannot.
void print(std::string_view text);

bool wants_colour();

// `text` less the user, password and query of each URL in it.
std::string without_credentials(std::string_view text);

// Writes one line to stderr.
void log(std::string_view text);
void warn(const Warnings& warnings);

}  // namespace whittle

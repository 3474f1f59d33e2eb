#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/text.h"

namespace whittle {

// Runs a program in `folder`, without a shell, and returns its standard output. Throws Error, with
// the end of its standard error, if it fails or runs for longer than `seconds`.
std::string output_of(const Strings& argv, const std::string& folder, int seconds);

// Runs a program with this one's streams. Empty if it was killed at the deadline. Throws Error.
std::optional<int> status_of(const Strings& argv, std::chrono::steady_clock::time_point deadline);

// Replaces this process. Throws Error if it cannot.
[[noreturn]] void become(const Strings& argv);

// A descriptor from which a program that this one starts can read `bytes`. Throws Error.
int descriptor_holding(std::string_view bytes);

// Runs a program as a shell does in the foreground, and returns its status. SIGTERM is passed on
// to it. Throws Error.
int status_in_foreground(const Strings& argv);

// The folder that holds this program.
std::string own_folder();

}  // namespace whittle

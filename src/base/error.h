#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace whittle {

// A failure that whittle can outlive by running more.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The change cannot be judged, with evidence or without, so everything runs.
class UntrustedDiff : public Error {
 public:
  using Error::Error;
};

// A file that is over one of the limits. It was not read.
class TooLarge : public Error {
 public:
  using Error::Error;
};

// A config, pipeline or flag that only its author can fix. Ends the run with status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(const std::string& file, int line, const std::string& cause)
      : std::runtime_error(file + ":" + std::to_string(line) + ": " + cause) {}
};

using Warnings = std::vector<std::string>;

}  // namespace whittle

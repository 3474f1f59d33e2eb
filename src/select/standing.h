#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace whittle::select {

// Whether a step's own recording may speak for it. Only a whole one can excuse the step; any other
// can still run it.
struct Standing {
  enum class Kind : uint8_t {
    Whole,
    Missing,
    Partial,    // the job did more than the recording saw
    Stale,      // the sources have moved on since
    Elsewhere,  // of another target, variant or system
  };

  Kind kind = Kind::Missing;
  std::string_view code = "no-recording";     // public, and never changes
  std::string cause = "it has no recording";  // for a person; "" if it is whole

  // What would make it whole, for a person.
  std::string_view remedy() const;

  bool whole() const { return kind == Kind::Whole; }
  std::string_view name() const {
    constexpr std::array kNames{"whole", "missing", "partial", "stale", "elsewhere"};
    return kNames.at(static_cast<size_t>(kind));
  }
};

}  // namespace whittle::select

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace whittle::select {

// Whether a step's own recording may speak for it. Only a usable one can excuse the step; any other
// can still run it.
struct RecordingStatus {
  enum class Kind : uint8_t {
    Usable,
    Missing,
    Partial,    // the job did more than the recording saw
    Stale,      // the sources have moved on since
    Elsewhere,  // of another target, variant or system
  };

  Kind kind = Kind::Missing;
  std::string_view code = "no-recording";     // public, and never changes
  std::string cause = "it has no recording";  // for a person; "" if it is usable

  // What would make it usable, for a person.
  std::string_view remedy() const;

  bool usable() const { return kind == Kind::Usable; }
  std::string_view name() const {
    constexpr std::array kNames{"whole", "missing", "partial", "stale", "elsewhere"};
    return kNames.at(static_cast<size_t>(kind));
  }
};

}  // namespace whittle::select

// The rows of codes.def, as types.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace whittle::select {

enum class Code : uint8_t {
#define REASON(name, ...) name,
#define STATUS(...)
#include "select/codes.def"
};

enum class Status : uint8_t {
#define REASON(...)
#define STATUS(name, ...) name,
#include "select/codes.def"
};

enum class CodeGroup : uint8_t { Runs, UsedEditedCode, Skipped, FilteredOut };

inline constexpr std::array kReasons{
#define REASON(name, code, group) std::pair{std::string_view(code), CodeGroup::group},
#define STATUS(...)
#include "select/codes.def"
};

inline constexpr std::array kStatuses{
#define REASON(...)
#define STATUS(name, ...) std::array<std::string_view, 3>{__VA_ARGS__},
#include "select/codes.def"
};

inline std::string_view name_of(Code code) { return kReasons.at(static_cast<size_t>(code)).first; }
inline CodeGroup group_of(Code code) { return kReasons.at(static_cast<size_t>(code)).second; }

// Only a usable recording can allow skipping its step. Any other can still run it.
struct RecordingStatus {
  Status id = Status::NoRecording;
  std::string cause = "it has no recording";  // for a person; "" if it is usable

  bool usable() const { return id == Status::Usable; }
  std::string_view code() const { return kStatuses.at(static_cast<size_t>(id))[0]; }
  std::string_view kind() const { return kStatuses.at(static_cast<size_t>(id))[1]; }
  std::string_view remedy() const { return kStatuses.at(static_cast<size_t>(id))[2]; }
};

}  // namespace whittle::select

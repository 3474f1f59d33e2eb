// The actions that whittle understands: those under `actions` in the config or a rule pack.
#pragma once

#include <optional>

#include "config/config.h"

namespace whittle::ci::github {

constexpr size_t kDeepestAction = 10;  // of composite ones that use each other

// One that runs none of the project's code, so that a recording of the scripts is one of the job.
struct Action {
  enum class Role : uint8_t {
    SetUp,
    Cache,
    Upload,
    Download,
    Coverage,
    Unknown,  // it is only listed under `setup_only`
  };

  Role role = Role::SetUp;
  PathSet reads;       // without being told to
  bool quiet = false;  // it neither fails nor saves a cache after a job in which no script ran
};

// None if the step uses another action, or has an input with which this one does more.
// Throws InputError.
std::optional<Action> known_action(const yaml::Node& step, const config::Config& config);

}  // namespace whittle::ci::github

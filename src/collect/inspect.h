#pragma once

#include "plan/config_source.h"

namespace whittle::collect {

struct InspectOptions {
  plan::ProjectOptions project;
  std::string step;
  std::string folder;
};

// Says in one line whether the step's newest recording in the folder is usable, and if not, what to
// do. It says nothing if there is none, since the recorder has then said why.
int inspect(const InspectOptions& options);

}  // namespace whittle::collect

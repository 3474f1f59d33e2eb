// The recorder in a container, as a part of the job's. See follow.h.
#pragma once

#include "session.h"

namespace whittle::recorder {

// `argv` has the words after WHITTLE_INSIDE_FLAG. Throws std::exception.
Options options_inside(char** argv);

// Starts a helper that writes the session's tape whenever the job asks for it.
void serve_tapes(const Session& session, const std::string& folder);

}  // namespace whittle::recorder

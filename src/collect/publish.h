#pragma once

#include "plan/config_source.h"

namespace whittle::collect {

struct CollectOptions {
  plan::ProjectOptions project;
  std::string evidence;
  std::string commit;
  Strings maps;
  Strings folders;
  bool local = false;  // the store is this checkout's own, so any branch may publish, in silence
  std::string misses_file{};
};

// Folds recordings and maps into evidence, and stores it. Returns the exit status. Throws
// InputError.
int publish(const CollectOptions& options);

}  // namespace whittle::collect

#pragma once

#include "base/text.h"

namespace whittle::collect {

struct ImportOptions {
  std::string repo = ".";
  std::string evidence;
  Strings maps;
  Strings tables;
  Strings traces;
  std::string step;
  std::string commit;
};

// Publishes other tools' evidence. Returns the exit status. Throws InputError.
int import(const ImportOptions& options);

}  // namespace whittle::collect

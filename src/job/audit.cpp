#include "job/audit.h"

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace whittle::job {

int audit(const Strings& words) {
  const std::map<std::string, std::string_view> files{
#include "audit.inc"
  };
  const ScratchFolder scratch;
  for (const auto& [name, text] : files) write_file_atomically(scratch.path + "/" + name, text);
  Strings command{"python3", "-BE", scratch.path, "--whittle", own_folder() + "/whittle"};
  command.insert(command.end(), words.begin(), words.end());
  try {
    return status_in_foreground(command);
  } catch (const Error& error) {
    throw InputError(std::string("the audit needs Python 3.9 or later: ") + error.what());
  }
}

}  // namespace whittle::job

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/stores.h"
#include "evidence/vllm_import.h"

namespace whittle::cli {

int import(const ImportOptions& options) {
  const Checkout checkout(options.repo);
  Warnings warnings;
  evidence::Draft imported;
  try {
    imported = evidence::import_vllm(options.maps, options.tables, warnings);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
  const auto store = open_store(options.evidence, {}, checkout);
  if (!store) throw InputError("--evidence names no store");
  evidence::publish(*store, [&](const std::vector<evidence::IndexEntry>& entries) {
    evidence::Draft draft = imported;
    if (entries.empty()) return draft;
    const auto same = std::find_if(entries.begin(), entries.end(),
                                   [&](auto& e) { return e.commit == draft.commit; });
    try {
      evidence::keep_other_backends(
          draft,
          evidence::read_generation(*store, same == entries.end() ? entries.front() : *same));
      return draft;
    } catch (const Error& error) {
      warnings.push_back(std::string("keeping nothing of the earlier evidence: ") + error.what());
      return imported;
    }
  });
  warn(warnings);
  const auto usable = std::count_if(imported.recordings.begin(), imported.recordings.end(),
                                    [](auto& r) { return r.problem.empty(); });
  log(fmt::format("published {} of {}, {} usable", counted(imported.recordings.size(), "recording"),
                  imported.commit.substr(0, 12), usable));
  return 0;
}

}  // namespace whittle::cli

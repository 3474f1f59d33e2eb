#include "collect/import.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "base/files.h"
#include "evidence/rocprof.h"
#include "evidence/vllm_import.h"
#include "plan/stores.h"

namespace whittle::collect {

namespace {

int import_traces(const ImportOptions& options, const git::Checkout& checkout) {
  if (options.step.empty()) throw InputError("--rocprof needs --step");
  const auto commit = options.commit.empty() ? checkout.head()
                      : checkout.repository
                          ? checkout.repository->resolve(options.commit).value_or("")
                          : options.commit;
  if (commit.empty())
    throw InputError("the commit of the trace is not in the clone; pass --commit");
  std::set<std::string> kernels;
  std::vector<evidence::BuildMap> maps;
  try {
    for (const std::string& file : options.traces)
      kernels.merge(evidence::read_rocprof_csv(file, read_file(file)));
    for (const std::string& file : options.maps) maps.push_back(evidence::read_build_map(file));
  } catch (const Error& error) {
    throw InputError(error.what());
  }
  const auto store = plan::open_store(options.evidence, {}, checkout);
  if (!store) throw InputError("--evidence names no store");
  bool mapped = false;
  evidence::publish(*store, [&](const std::vector<evidence::IndexEntry>& entries) {
    evidence::EvidenceBuilder draft;
    draft.commit = commit;
    // A trace is never out of date, since it only adds, so it joins the nearest generation.
    if (!entries.empty()) {
      const auto& entry = checkout.repository ? plan::nearest(entries, *checkout.repository, commit)
                                              : entries.front();
      draft = evidence::copy_of(evidence::read_generation(*store, entry));
      draft.time = entry.time;
    }
    evidence::add_trace(draft, options.step, kernels, maps);
    mapped = !draft.maps.empty();
    return draft;
  });
  if (!mapped)
    warn(
        {"the evidence has no kernel map, so no change leads to these kernels; pass --kernel-map"});
  log(fmt::format("published {} of {}; a trace can add its step, but never skip it",
                  counted(kernels.size(), "kernel"), options.step));
  return 0;
}

}  // namespace

int import(const ImportOptions& options) {
  const git::Checkout checkout(options.repo);
  if (!options.traces.empty()) return import_traces(options, checkout);
  if (options.maps.empty() || options.tables.empty())
    throw InputError("give --kernel-map and --kernel-table, or --rocprof and --step");
  Warnings warnings;
  evidence::EvidenceBuilder imported;
  try {
    imported = evidence::import_vllm(options.maps, options.tables, warnings);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
  const auto store = plan::open_store(options.evidence, {}, checkout);
  if (!store) throw InputError("--evidence names no store");
  evidence::publish(*store, [&](const std::vector<evidence::IndexEntry>& entries) {
    evidence::EvidenceBuilder draft = imported;
    if (entries.empty()) return draft;
    const auto same = std::find_if(entries.begin(), entries.end(),
                                   [&](auto& e) { return e.commit == draft.commit; });
    try {
      evidence::keep_other_backends(
          draft,
          evidence::read_generation(*store, same == entries.end() ? entries.front() : *same));
      return draft;
    } catch (const evidence::Damaged& error) {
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

}  // namespace whittle::collect

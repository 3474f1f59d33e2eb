#include "collect/inspect.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/console.h"
#include "collect/fold.h"
#include "plan/project.h"
#include "plan/stores.h"
#include "recorder/format.h"
#include "select/own_recordings.h"

namespace whittle::collect {
namespace {

namespace fs = std::filesystem;

std::string newest_recording(const InspectOptions& options) {
  std::multimap<fs::file_time_type, std::string, std::greater<>> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(options.folder, ignored)) {
    if (entry.path().extension() == WHITTLE_RECORDING_SUFFIX)
      files.emplace(entry.last_write_time(ignored), entry.path());
  }
  for (const auto& [time, path] : files) {
    if (RecordingFile(path).step == options.step) return path;
  }
  return "";
}

std::string describe_recording(const std::string& path, const InspectOptions& options) {
  const git::Checkout checkout(options.project.repo);
  const git::Repository& repository = checkout.opened();
  evidence::EvidenceBuilder draft;
  draft.commit = plan::find_commit(repository, RecordingFile(path).commit).value_or("");
  if (draft.commit.empty()) throw Error("its commit is not in this clone");
  Warnings ignored;
  const plan::Project project(checkout, options.project, draft.commit, ignored);
  const Snapshot snapshot(project.tree(), repository.ids(draft.commit));
  Warnings refusals;
  fold(
      {path},
      {project.config(), project.pipeline(), snapshot, 0, {}, !RecordingFile(path).proposed_change},
      draft, refusals);
  if (draft.recordings.empty()) throw Error(refusals.at(0));

  evidence::Evidence alone;
  evidence::Recording& recording = alone.recordings.emplace_back(draft.recordings.front());
  if (recording.flaw == evidence::UnusableReason::JobsMissing)
    recording.problem.clear();  // the others run elsewhere
  const select::Inputs inputs{
      project.config(), project.pipeline(), {.variant = recording.variant}, &alone};
  const select::RecordingStatus status =
      select::own_recordings(inputs, {""}).at(project.pipeline().index.at(options.step)).status;
  if (!status.usable()) return fmt::format("{}; {}", status.cause, status.remedy());
  if (const Strings readers = draft.facts.names(evidence::Fact::History, ""); !readers.empty())
    return fmt::format(
        "it runs for every commit, since it used {0}; if that cannot fail it, list {0} under "
        "harmless",
        readers.front());
  if (const auto& suite = recording.suite;
      suite && !suite->problem.empty() && recording.flaw != evidence::UnusableReason::JobsMissing)
    return "its recording is usable, but all its tests will run, since " + suite->problem;
  return (recording.covers & evidence::kPythonFunctions) != 0
             ? "its recording is usable"
             : "its recording is usable, with Python by whole files; use CPython 3.10 to 3.15 "
               "to select by function";
}

}  // namespace

int inspect(const InspectOptions& options) {
  try {
    if (const std::string path = newest_recording(options); !path.empty())
      log(options.step + ": " + describe_recording(path, options));
  } catch (const std::exception& error) {
    log(fmt::format(
        "{}: it is recorded; `whittle collect` will say if that is usable, since here {}",
        options.step, error.what()));
  }
  return 0;
}

}  // namespace whittle::collect

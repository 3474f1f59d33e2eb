#include "job/local_builds.h"

#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"
#include "build/buildmap/paths.h"
#include "build/map_build.h"
#include "evidence/fingerprints.h"
#include "plan/builds.h"
#include "recorder/format.h"
#include "select/build_diff.h"
#include "select/freshness.h"

namespace whittle::job {

namespace {

// The outermost folders that CMake or Ninja made, and that hold a binary which the command loaded.
Strings builds_used(const OneCommand& command) {
  std::set<std::string> folders;
  for (const std::string& binary : command.recorded(kRecordBinary)) {
    std::string outermost;
    for (auto folder = parent_of(binary); folder.size() > 1; folder = parent_of(folder)) {
      if (std::filesystem::exists(join_path(folder, "CMakeCache.txt")) ||
          std::filesystem::exists(join_path(folder, "build.ninja")))
        outermost = folder;
    }
    if (!outermost.empty() && !is_below(own_folder(), outermost)) folders.insert(outermost);
  }
  return {folders.begin(), folders.end()};
}

void map_builds(const OneCommand& command, const Strings& folders, const std::string& out) {
  build::map_build({.repo = command.checkout.root,
                    .config = command.project.config,
                    .build_folders = folders,
                    .out = out,
                    .target = "",
                    .commit = command.commit});
}

}  // namespace

LocalBuilds::LocalBuilds(const OneCommand& command)
    : command_(command), list_(command.folder + "builds"), map_(command.folder + "map.json.gz") {
  const std::string text = std::filesystem::exists(list_) ? read_file(list_) : "";
  for (const std::string_view folder : split(text, "\n")) folders_.emplace_back(folder);
  write_pipeline();
}

void LocalBuilds::write_pipeline() const {
  write_file_atomically(command_.project.pipelines.front(),
                        folders_.empty()
                            ? "- {key: tests, command: $$COMMAND}\n"
                            : "- {key: build, command: 'true', whittle: {map: build}}\n"
                              "- {key: tests, command: $$COMMAND, depends_on: build}\n");
}

std::set<std::string> LocalBuilds::compare(select::Inputs& inputs) const {
  if (folders_.empty()) return {};
  map_builds(command_, folders_, map_);
  Warnings ignored;  // the caller then finds what has changed, and says so
  plan::compare_builds({map_}, command_.commit, inputs, ignored);
  if (!inputs.change.build_diff) return {};
  // A run that failed still speaks for its tests.
  const Strings stale = problems(select::freshness(inputs, select::Subject::Steps));
  if (!any(std::array{select::Subject::Steps, select::Subject::Tests}, [&](auto subject) {
        const select::StepRecordings recorded(inputs, stale, subject);
        return select::BuildDiffScope(inputs, *inputs.change.build_diff, recorded).decided.any();
      }))
    return {};
  std::set<std::string> files;
  for (const auto& [key, hash] :
       evidence::unpack_fingerprints(evidence::read_build_map(map_).fingerprints).files) {
    const size_t slash = key.find('/');
    if (const auto number = parse_int(key.substr(0, slash)))
      files.insert(folders_.at(static_cast<size_t>(*number)) + key.substr(slash));
  }
  return files;
}

void LocalBuilds::update() {
  // A run that left tests out may not have loaded all that they use.
  std::erase_if(folders_, [](auto& folder) { return !std::filesystem::exists(folder); });
  for (const std::string& folder : builds_used(command_)) {
    if (!has(folders_, folder)) folders_.push_back(folder);
  }
  keep_and_map();
}

void LocalBuilds::start_anew(const Strings& folders) {
  folders_ = folders.empty() ? builds_used(command_) : Strings();
  for (const std::string& folder : folders) folders_.push_back(buildmap::real_path(folder));
  if (!folders_.empty()) log("mapping " + join(folders_, " and "));
  keep_and_map();
}

Strings LocalBuilds::maps() const {
  return !folders_.empty() && std::filesystem::exists(map_) ? Strings{map_} : Strings();
}

void LocalBuilds::keep_and_map() const {
  write_file_atomically(list_, join(folders_, "\n"));
  write_pipeline();
  if (folders_.empty()) return;
  Strings words = command_.recorder();
  words.insert(words.end(), {"--step=build", "--", "true"});
  status_in_foreground(words);
  map_builds(command_, folders_, map_);
}

}  // namespace whittle::job

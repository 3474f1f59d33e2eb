#include "job/one_command.h"

#include <filesystem>

#include "base/files.h"
#include "base/path.h"
#include "base/process.h"
#include "collect/publish.h"
#include "collect/recording_file.h"
#include "evidence/directory_store.h"
#include "git/snapshot.h"
#include "recorder/format.h"

namespace whittle::job {

OneCommand::OneCommand(const git::Checkout& own_checkout, std::string own_folder,
                       std::string own_commit, const Strings& ignore)
    : checkout(own_checkout),
      folder(std::move(own_folder)),
      commit(std::move(own_commit)),
      project{checkout.root, folder + "config.yaml", {folder + "steps.yml"}} {
  const auto user = config::read_file(*checkout.tree(commit), std::string(config::kConfigFile));
  checkers_ = user["checkers"].as_strings("checkers");
  write_file_atomically(project.config, config::text_for_one_command(user, ignore));
  write_file_atomically(project.pipelines.front(), "- {key: tests, command: $$COMMAND}\n");
}

void OneCommand::drop_evidence() const { std::filesystem::remove_all(store()); }
void OneCommand::drop_recordings() const { std::filesystem::remove_all(recordings()); }

Strings OneCommand::recorder() const {
  return {
      own_folder() + "/whittle-record", "--step=tests",       "--tests",
      "--out=" + recordings(),          "--commit=" + commit, "--checkers=" + join(checkers_, " ")};
}

void OneCommand::for_each_record(const std::function<void(char, std::string_view)>& visit) const {
  for (const auto& entry : std::filesystem::directory_iterator(recordings())) {
    collect::RecordingFile(entry.path())
        .for_each([&](char kind, std::string_view /*first*/, std::string_view text) {
          if (kind != kRecordField) visit(kind, text);
        });
  }
}

std::set<std::string> OneCommand::recorded(char wanted) const {
  std::set<std::string> paths;
  for_each_record([&](char kind, std::string_view path) {
    if (kind == wanted) paths.emplace(path);
  });
  return paths;
}

void OneCommand::collect(const Strings& maps) const {
  collect::publish({project, store(), commit, maps, {recordings()}, true});
}

evidence::Evidence OneCommand::evidence() const {
  const auto opened = evidence::directory_store(store());
  const auto entries = evidence::read_index(*opened);
  if (entries.empty()) throw Error("its earlier recording is gone");
  return evidence::read_generation(*opened, entries.front());
}

}  // namespace whittle::job

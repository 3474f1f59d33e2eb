#include "support/recorded.h"

#include <filesystem>

#include "base/shell_words.h"
#include "collect/recording_file.h"

namespace whittle::test {
namespace {

// The commands go through a variable, so that they name no path.
Files with_pipeline(const Commands& commands, const Files& files, Commands attributes) {
  std::string steps;
  for (const auto& [key, command] : commands)
    steps += "- {key: " + key + ", command: $$RUN, " + attributes[key] + "}\n";
  return merged({{kPipelineFile, steps}}, files);
}

}  // namespace

Recorded::Recorded(const Commands& commands, const Files& files, const Commands& attributes)
    : Sandbox(with_pipeline(commands, files, attributes)), commands_(commands) {}

Result Recorded::record(const std::string& key, const std::string& command,
                        const std::string& flags) const {
  return shell("exec whittle record --step " + key + " --out ../recordings " + flags +
               " -- sh -ec " + shell_quoted(command));
}

std::string Recorded::collect(const std::string& flags) const {
  return must("whittle collect --evidence ../evidence " + flags +
              " ../recordings 2>&1; rm -rf ../recordings");
}

std::string Recorded::record_all(const std::string& flags) const {
  for (const auto& [key, command] : commands_) {
    const Result result = record(key, command);
    if (result.status != 0) throw Error(key + " failed:\n" + result.out + result.err);
  }
  return collect(flags);
}

Keys Recorded::records(char kind) const {
  Keys texts;
  for (const auto& entry : std::filesystem::directory_iterator(scratch + "/recordings")) {
    collect::RecordingFile(entry.path())
        .for_each([&](char found, std::string_view first, std::string_view text) {
          if (found == kind) texts.emplace(first.empty() ? text : first);
        });
  }
  return texts;
}

}  // namespace whittle::test

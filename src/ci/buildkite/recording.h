#pragma once

#include <string>
#include <vector>

#include "ci/buildkite/pipeline.h"

// What `generate --record` adds to a pipeline.
namespace whittle::ci::buildkite {

struct RecordOptions {
  std::string variant;
  std::string store;
  Strings project_flags;
  yaml::Node plugin{};    // that installs whittle, if one does
  bool on_agent = false;  // Buildkite runs it, so it can upload
  std::string commit{};
  Strings checkers{};
  bool for_later_pushes = false;
  bool decided_again = false;  // after the builds
};

struct Wrapping {
  std::string shard{};
  std::string then{};  // lines of plain sh that run last, however the command ended
};

bool is_recorded(const Step& step);

// The step's command as a process of its own, started as the agent would have.
std::string in_another_shell(const Step& step);

// The line by which a job uploads its recordings; "" if it leaves that to the plugin or to
// `artifact_paths`.
std::string upload_command(const yaml::Node& attributes, const RecordOptions& options);

// `script` under the recorder, or as it is on an agent that lacks the recorder.
std::string recorded_command(const Step& step, const std::string& script,
                             const RecordOptions& options, const Wrapping& wrapping);

// The step's command, less the tests that the build's decision leaves out.
std::string selected_command(const Step& step, const RecordOptions& options);

// `attributes` with another command.
yaml::Node with_command(const yaml::Node& attributes, const std::string& command);

// The step's attributes with its command recorded and the recording uploaded.
yaml::Node recorded_step(const Step& step, const yaml::Node& attributes,
                         const RecordOptions& options);

yaml::Node uploading_recordings(const yaml::Node& attributes, const RecordOptions& options);
// With the plugin, and with what that needs to bring whittle into the step's container.
yaml::Node with_tools(const yaml::Node& attributes, const RecordOptions& options);
yaml::Node with_plugin(const yaml::Node& attributes, const yaml::Node& plugin);

yaml::Node collecting_step(const RecordOptions& options);
yaml::Node scoring_step(const yaml::Node& plugin);

}  // namespace whittle::ci::buildkite

#pragma once

#include <string>
#include <vector>

#include "ci/buildkite/pipeline.h"

// What `generate --record` adds to a pipeline.
namespace whittle::ci::buildkite {

struct RecordOptions {
  std::string variant;
  std::string store;
  Strings collect_flags;
  yaml::Node plugin{};  // that installs whittle, if one does
};

// `script` under the recorder, or as it is on an agent that lacks the recorder.
std::string recorded_command(const Step& step, const std::string& script,
                             const RecordOptions& options, const std::string& shard = "");

// The step's attributes with its command recorded and the recording uploaded.
yaml::Node recorded_step(const Step& step, const yaml::Node& attributes,
                         const RecordOptions& options);

yaml::Node uploading_recordings(const yaml::Node& attributes, const RecordOptions& options);
yaml::Node with_plugin(const yaml::Node& attributes, const yaml::Node& plugin);

// A wait, then the step that collects and publishes.
std::vector<yaml::Node> collecting_steps(const RecordOptions& options);

}  // namespace whittle::ci::buildkite

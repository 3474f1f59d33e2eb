#include "ci/github/platform.h"

#include "ci/github/environment.h"
#include "ci/github/machinery.h"
#include "ci/github/outputs.h"

namespace whittle::ci::github {
namespace {

std::string write(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                  const Output& output, Warnings& warnings) {
  std::optional<buildkite::RecordOptions> record;
  if (output.record)
    record = {output.record->variant, output.record->store,
              output.project_flags.value_or(Strings())};
  return outputs(buildkite::native(pipeline), decision, record, warnings);
}

}  // namespace

const Platform kPlatform{
    .name = "github",
    .build = read_environment,
    .find_machinery = find_machinery,
    .write = write,
    .setup = {
        ".github/workflows", "github/workflows",
        "Push, and open a pull request: it gets a comment, and declared paths still decide."}};

}  // namespace whittle::ci::github

#include "ci/github/platform.h"

#include "ci/buildkite/single_tests.h"
#include "ci/github/adopt.h"
#include "ci/github/ci_scripts.h"
#include "ci/github/environment.h"
#include "ci/github/outputs.h"
#include "ci/github/prospects.h"
#include "ci/github/running.h"

namespace whittle::ci::github {
namespace {

std::string write(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                  const Output& output, Warnings& warnings) {
  if (origins(pipeline) != nullptr) return job_outputs(pipeline, decision);
  const Output::Recording recording = output.record.value_or(Output::Recording{"1", ""});
  const buildkite::RecordOptions options{.variant = recording.variant,
                                         .store = recording.store,
                                         .project_flags = output.project_flags.value_or(Strings()),
                                         .checkers = decision.checkers,
                                         .for_later_pushes = recording.for_later_pushes};
  const buildkite::Pipeline& written = buildkite::native(pipeline);
  const auto wrapped =
      with_single_tests(written, decision, {options, output.record.has_value(), output.shadow});
  return outputs(wrapped ? *wrapped : written, decision,
                 output.record ? std::optional(options) : std::nullopt, warnings);
}

}  // namespace

const Platform kPlatform{
    .name = "github",
    .claims = claims,
    .read = read_workflows,
    .build = read_environment,
    .this_job = this_job,
    .find_ci_scripts = find_ci_scripts,
    .write = write,
    .adoptable = adoptable,
    .adopt = adopt,
    .prospects = prospects,
    .setup = {
        ".github/workflows", "github/workflows",
        "Push, and open a pull request: it gets a comment, and declared paths still decide."}};

}  // namespace whittle::ci::github

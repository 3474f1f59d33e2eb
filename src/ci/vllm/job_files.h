// vLLM's format: folders of job files, each a group of steps with lists of source paths.
#pragma once

#include "ci/buildkite/pipeline_builder.h"
#include "ci/read_context.h"

namespace whittle::ci::vllm {

// `index` is the file that names the folders.
void read_job_files(buildkite::PipelineBuilder& draft, const yaml::Node& index,
                    const Documents& jobs);

}  // namespace whittle::ci::vllm

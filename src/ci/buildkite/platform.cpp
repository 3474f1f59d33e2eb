#include "ci/buildkite/platform.h"

#include "base/yaml/write.h"
#include "ci/buildkite/apply.h"
#include "ci/buildkite/ci_scripts.h"
#include "ci/buildkite/environment.h"
#include "ci/buildkite/later.h"
#include "ci/buildkite/picker.h"
#include "ci/buildkite/pipeline_builder.h"
#include "ci/buildkite/single_tests.h"
#include "ci/buildkite/startup.h"
#include "ci/buildkite/uploads.h"
#include "ci/buildkite/write.h"

namespace whittle::ci::buildkite {
namespace {

pipeline::Pipeline read(const Documents& documents, ReadContext& reading) {
  PipelineBuilder draft{reading.config, reading.warnings};
  std::vector<yaml::Node> nodes;
  for (const auto& [name, document] : documents) nodes.push_back(document);
  read_documents(draft, nodes);
  return finish(std::move(draft));
}

const Strings& project_flags(const Output& output) {
  if (!output.project_flags) {
    throw InputError(
        "--record and --picker need the pipeline in a file, which a later step reads too");
  }
  return *output.project_flags;
}

std::optional<Parts> in_two_parts(const Pipeline& pipeline, const select::Decision& decision,
                                  const WriteOptions& options, SingleTestOptions tests,
                                  const Strings& flags, Warnings& warnings) {
  tests.options.decided_again = true;
  Pipeline wrapped = with_single_tests(pipeline, decision, tests).value_or(pipeline);
  const Strings builds = map_builds(wrapped, decision, tests.options);
  if (builds.empty()) return std::nullopt;
  auto parts = part_after(builds, written_steps(wrapped, decision, options));
  if (!parts) {
    warnings.emplace_back(
        "the builds are not compared, since the steps after them cannot be uploaded apart");
    return std::nullopt;
  }
  parts->first.push_back(
      like_this_job(deciding_step(parts->builds, flags, tests.options.plugin), pipeline.root));
  return parts;
}

std::vector<yaml::Node> documents_of(const Source& applied) {
  auto documents =
      yaml::parse_all(applied.name, applied.text.value_or(""), yaml::RepeatedKeys::LastWins);
  if (documents.empty()) throw InputError(applied.name, 1, "the pipeline is empty");
  return documents;
}

std::string write(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                  const Output& output, Warnings& warnings) {
  if (output.applied) {
    const auto documents = documents_of(*output.applied);
    return output.shadow ? output.applied->text.value_or("")
                         : apply_to(documents, decision, warnings);
  }
  const yaml::Node& root = native(pipeline).root;
  WriteOptions options{output.omit_skipped, std::nullopt, output.job_limit};
  if (output.record) {
    const auto& [variant, store] = *output.record;
    if (contains(store, "://"))
      throw InputError("--record needs a store that can be written: a directory or a git ref");
    options.record = {variant, store,         project_flags(output), own_plugin(),
                      true,    decision.head, decision.checkers};
    options.closing_steps.push_back(like_this_job(collecting_step(*options.record), root));
  }
  if (output.score)
    options.closing_steps.push_back(like_this_job(scoring_step(own_plugin()), root));
  if (output.picker) {
    Strings flags = project_flags(output);
    for (const select::StepDecision& step : decision.steps) {
      if (step.run) flags.insert(flags.end(), {"--ran", step.key});
    }
    options.last_steps =
        picker_steps(native(pipeline), running_steps(decision), flags, own_plugin());
  }
  const RecordOptions for_scoring{"1",
                                  "",
                                  output.project_flags.value_or(Strings()),
                                  own_plugin(),
                                  true,
                                  decision.head,
                                  decision.checkers};
  const SingleTestOptions tests{options.record.value_or(for_scoring), output.record.has_value(),
                                output.shadow};
  if (const auto parts = output.later ? in_two_parts(native(pipeline), decision, options, tests,
                                                     output.later->flags, warnings)
                                      : std::nullopt) {
    *output.later->text =
        write_uploads(root.without("notify"), parts->later, output.job_limit, warnings);
    return write_uploads(root, parts->first, output.job_limit, warnings);
  }
  const auto wrapped = with_single_tests(native(pipeline), decision, tests);
  return write_uploads(root,
                       written_steps(wrapped ? *wrapped : native(pipeline), decision, options),
                       output.job_limit, warnings);
}

std::string pick(const pipeline::Pipeline& pipeline, const Strings& picked, const Strings& ran) {
  pipeline::StepSet running;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    if (has(ran, pipeline.steps[i].key)) running.set(i);
  }
  return picked_pipeline(native(pipeline), running, picked);
}

std::string first_steps(const Commands& commands) {
  using yaml::Node;
  std::vector<Node> steps;
  for (const auto& [key, command] : commands) {
    steps.push_back(Node::map()
                        .with("key", Node::string(key))
                        .with("command", Node::string(replace_all(command, "$", "$$"))));
  }
  return "# Steps, in Buildkite's format on any platform.\n" +
         yaml::write(Node::map().with("steps", Node::list(steps)));
}

}  // namespace

const Platform kPlatform{
    .name = "buildkite",
    .claims = [](const yaml::Node& /*document*/) { return true; },
    .read = read,
    .build = [](const git::Repository* /*repository*/,
                Warnings& /*warnings*/) { return read_environment(); },
    .find_ci_scripts = find_ci_scripts,
    .write = write,
    .added_words =
        [](const pipeline::Pipeline& pipeline, const Source& applied) {
          return words_added_by(documents_of(applied), pipeline);
        },
    .pick = pick,
    .failure = failing_pipeline,
    .first_steps = first_steps,
    .setup = {".buildkite", "buildkite",
              "Make the pipeline's first step: buildkite-agent pipeline upload "
              ".buildkite/whittle-pull-request.yml; buildkite-agent pipeline upload "
              ".buildkite/whittle-main.yml"}};

}  // namespace whittle::ci::buildkite

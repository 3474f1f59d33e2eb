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

// The first upload. None if the steps after the `builds` cannot be held back in the second.
std::optional<std::string> in_two_parts(const Strings& builds, const std::vector<yaml::Node>& steps,
                                        const yaml::Node& root, const Output::Later& later,
                                        size_t job_limit, Warnings& warnings) {
  if (builds.empty()) return std::nullopt;
  auto parts = part_after(builds, steps);
  if (!parts) {
    warnings.emplace_back(
        "the builds are not compared, since the steps after them cannot be uploaded apart");
    return std::nullopt;
  }
  parts->first.push_back(
      like_this_job(deciding_step(parts->builds, later.flags, own_plugin()), root));
  *later.text = write_uploads(root.without("notify"), parts->later, job_limit, warnings);
  return write_uploads(root, parts->first, job_limit, warnings);
}

std::vector<yaml::Node> documents_of(const Source& applied) {
  auto documents =
      yaml::parse_all(applied.name, applied.text.value_or(""), yaml::RepeatedKeys::LastWins);
  if (documents.empty()) throw InputError(applied.name, 1, "the pipeline is empty");
  return documents;
}

bool collects(const Output& output) { return output.record && !output.record->for_later_pushes; }

SingleTestOptions wrapping_for(const select::Decision& decision, const Output& output) {
  if (collects(output) && contains(output.record->store, "://"))
    throw InputError("--record needs a store that can be written: a directory or a git ref");
  const auto& [variant, store, for_later_pushes] =
      output.record.value_or(Output::Recording{"1", ""});
  return {{variant, store,
           collects(output) ? project_flags(output) : output.project_flags.value_or(Strings()),
           own_plugin(), true, decision.head, decision.checkers, for_later_pushes},
          output.record.has_value(),
          output.shadow};
}

std::vector<yaml::Node> closing_steps(const SingleTestOptions& tests, const Output& output,
                                      const yaml::Node& root) {
  std::vector<yaml::Node> steps;
  if (collects(output)) steps.push_back(like_this_job(collecting_step(tests.options), root));
  if (output.score) steps.push_back(like_this_job(scoring_step(own_plugin()), root));
  return steps;
}

std::string write_applied(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                          const Source& source, const Output& output, Warnings& warnings) {
  const auto documents = documents_of(source);
  if (output.shadow && !output.record && !output.score) return source.text.value_or("");
  Applying applying{pipeline, decision, *output.config, wrapping_for(decision, output)};
  applying.closing_steps = closing_steps(applying.tests, output, root_of(documents.back()));
  // The steps that `whittle-buildkite again` decides are wrapped, and have their variables filled
  // in.
  applying.wraps = !source.name.ends_with("whittle-later.yml");
  if (output.later && documents.size() == 1) {
    Applying comparing = applying;
    comparing.tests.options.decided_again = true;
    Warnings ignored;
    const auto [written, builds] = apply_to(documents, comparing, ignored);
    if (auto text = in_two_parts(builds, written.front()["steps"].items(), root_of(written.front()),
                                 *output.later, output.job_limit, warnings))
      return std::move(*text);
  }
  Strings texts;
  for (const yaml::Node& document : apply_to(documents, applying, warnings).documents)
    texts.push_back(output.job_limit == 0
                        ? yaml::write(document)
                        : write_uploads(root_of(document), document["steps"].items(),
                                        output.job_limit, warnings));
  return join(texts, "---\n");
}

std::string write(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                  const Output& output, Warnings& warnings) {
  if (output.applied) return write_applied(pipeline, decision, *output.applied, output, warnings);
  const Pipeline& own = native(pipeline);
  const SingleTestOptions tests = wrapping_for(decision, output);
  WriteOptions options{output.omit_skipped, std::nullopt, output.job_limit,
                       closing_steps(tests, output, own.root)};
  if (output.record) options.record = tests.options;
  if (output.picker) {
    Strings flags = project_flags(output);
    for (const select::StepDecision& step : decision.steps) {
      if (step.run) flags.insert(flags.end(), {"--ran", step.key});
    }
    options.last_steps = picker_steps(own, running_steps(decision), flags, own_plugin());
  }
  if (output.later) {
    SingleTestOptions comparing = tests;
    comparing.options.decided_again = true;
    Pipeline wrapped = with_single_tests(own, decision, comparing).value_or(own);
    Strings builds;
    for (const size_t i :
         (followed_steps(pipeline, decision) & running_steps(decision)).members()) {
      if (std::string key = map_build(wrapped.steps[i], comparing.options); !key.empty())
        builds.push_back(std::move(key));
    }
    if (auto text = in_two_parts(builds, written_steps(wrapped, decision, options), own.root,
                                 *output.later, output.job_limit, warnings))
      return std::move(*text);
  }
  const auto wrapped = with_single_tests(own, decision, tests);
  return write_uploads(own.root, written_steps(wrapped ? *wrapped : own, decision, options),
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

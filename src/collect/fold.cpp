#include "collect/fold.h"

#include <fmt/core.h>

#include <algorithm>

#include "collect/attempts.h"
#include "collect/reader.h"

namespace whittle::collect {
namespace {

struct Tally {
  RecordingTally reading;
  const pipeline::Step& step;
  Attempts attempts{};
};

void conclude(const Tally& tally, size_t visible_files, evidence::EvidenceBuilder& draft) {
  const auto& [index, asks_matter, files_read, only_compiled, suite, handover, builds_image,
               only_came_across] = tally.reading;
  evidence::Recording& recording = draft.recordings[index];
  // The jobs of a split step say how many of them there were.
  const pipeline::Work& work = tally.step.work;
  const std::string missing = tally.attempts.conclude(
      tally.step.options.split ? work.jobs / work.shards : work.jobs, recording);
  if (!missing.empty()) recording.mark_unusable(evidence::UnusableReason::JobsMissing, missing);
  if (suite.any_skipped && !suite.any_ran)
    recording.mark_unusable(evidence::UnusableReason::TestsSkipped,
                            "all its tests skipped themselves");
  suite.conclude(index, tally.step.options.split, draft);
  // After its suite, since what the other runs' tests used is known.
  if (suite.a_run_skipped)
    recording.mark_unusable(evidence::UnusableReason::TestsSkipped,
                            "all the tests of one of its runs skipped themselves");
  if (builds_image)
    recording.mark_unusable(evidence::UnusableReason::UnfollowedProgram,
                            "it builds an image, which any file that it copies may break");
  if (tally.attempts.failed()) {
    recording.problem.clear();  // it explains whatever else went wrong
    recording.mark_unusable(evidence::UnusableReason::JobFailed, "a job failed");
  }
  for (const auto& [path, only] : only_compiled) {
    if (only) draft.facts.at(evidence::Fact::Compiled, path).set(index);
  }
  for (const auto& [path, only] : only_came_across) {
    if (only) draft.facts.at(evidence::Fact::CameAcross, path).set(index);
  }
  // In a tiny repository an ordinary step reads half of the files.
  recording.read_most_files = files_read >= 20
                                  ? files_read * 2 > visible_files
                                  : files_read >= 4 && files_read * 5 >= visible_files * 4;
}

using Tallies = std::map<std::pair<std::string, std::string>, Tally>;  // by step and variant

// Each fact is its tests' too, so that it is carried forward with those that are left out.
void add_handovers(const Tally& tally, const Tallies& all, const pipeline::Pipeline& pipeline,
                   evidence::EvidenceBuilder& draft) {
  const size_t index = tally.reading.index;
  const auto add = [&](evidence::Fact fact, std::string_view subject, std::string_view name) {
    draft.facts.at(fact, subject, name).set(index);
    if (const auto& suite = draft.recordings[index].suite)
      draft.test_facts.add(index, fact, subject, name, Bitmap::range(0, suite->tests.size()));
  };
  const Handover& own = tally.reading.handover;
  std::vector<std::pair<std::string_view, const Handover*>> producers;  // null if it was not seen
  std::vector<const Handover*> seen;
  for (const size_t producer : tally.step.order.producers.members()) {
    const std::string& key = pipeline.steps[producer].key;
    const size_t before = seen.size();
    for (auto at = all.lower_bound({key, ""}); at != all.end() && at->first.first == key; ++at) {
      const RecordingTally& theirs = at->second.reading;
      evidence::Recording& recording = draft.recordings[theirs.index];
      if (recording.problem.empty())
        producers.emplace_back(key, seen.emplace_back(&theirs.handover));
      if (recording.suite && recording.suite->problem.empty() &&
          any(theirs.suite.logs(), [&](auto& name) { return own.reads(name); }))
        recording.suite->problem = fmt::format("{} reads the log of its tests", tally.step.key);
    }
    if (seen.size() == before) producers.emplace_back(key, nullptr);
  }
  for (const auto& [key, theirs] : producers) {
    for (const std::string_view kind : received(own, theirs, seen))
      add(evidence::Fact::Received, key, kind);
    // What it took from there counts by itself. No comparison shows what else is packed.
    for (const std::string& name : theirs != nullptr ? unpacked(own, *theirs) : Strings()) {
      add(evidence::Fact::Received, key, evidence::kShipped);
      add(evidence::Fact::Received, name, evidence::kUnpacked);
    }
  }
  if (const std::string name = built_elsewhere(own, seen); !name.empty())
    add(evidence::Fact::BuiltElsewhere, "", name);
}

}  // namespace

LeftOut fold(const Strings& files, const Context& context, evidence::EvidenceBuilder& draft,
             Warnings& warnings) {
  Tallies tallies;
  Shared shared{context, draft};
  const auto tally_for = [&](const pipeline::Step& step, const std::string& variant) -> Tally& {
    const auto [slot, inserted] = tallies.emplace(
        std::pair(step.key, variant),
        Tally{{draft.recordings.size(), context.shared && !step.options.same_on_main}, step});
    if (inserted) {
      draft.recordings.push_back(
          {step.key, step.target, variant, draft.commit, draft.commit, context.commit_time, "",
           evidence::kCudaKernels | evidence::kRocmKernels | evidence::kFiles |
               evidence::kHostFunctions | evidence::kPythonFunctions | evidence::kHostEntries |
               evidence::kPythonStatements});
    }
    return slot->second;
  };
  for (const std::string& path : files) {
    try {
      const RecordingFile file(path);
      const pipeline::Step* step = context.pipeline.find(file.step);
      if (step == nullptr)
        step = context.pipeline.find(fmt::format("{} ({})", file.step, file.job));
      if (!file.damage.empty()) {
        if (step != nullptr)
          draft.recordings[tally_for(*step, file.variant).reading.index].mark_unusable(
              evidence::UnusableReason::Torn, "one of its files is cut short or damaged");
        throw Error(file.damage);
      }
      if (file.commit.size() < 7 || !draft.commit.starts_with(file.commit))
        throw Error("it was made at another commit, " + file.commit);
      if (step == nullptr) throw Error(fmt::format("the pipeline has no step '{}'", file.step));
      Tally& tally = tally_for(*step, file.variant);
      tally.attempts.add(file);
      if (file.proposed_change && context.shared)
        tally.reading.suite.mark_unusable("its tests were recorded in a pull request");
      if (!file.entries)
        draft.recordings[tally.reading.index].covers &= ~uint32_t{evidence::kHostEntries};
      if (!file.statements)
        draft.recordings[tally.reading.index].covers &= ~uint32_t{evidence::kPythonStatements};
      if (!file.python_functions)
        draft.recordings[tally.reading.index].covers &= ~uint32_t{evidence::kPythonFunctions};
      try {
        read_records(file, shared, tally.reading);
      } catch (const Error&) {
        draft.recordings[tally.reading.index].mark_unusable(evidence::UnusableReason::Torn,
                                                            "one of its files is malformed");
        throw;
      }
    } catch (const Error& error) {
      warnings.push_back(fmt::format("ignoring {}: {}", path, error.what()));
    }
  }
  const auto& ids = context.snapshot.ids;
  const auto visible = std::count_if(ids.begin(), ids.end(),
                                     [](auto& file) { return !file.first.starts_with('.'); });
  LeftOut left_out;
  for (const auto& [key, tally] : tallies) {
    conclude(tally, static_cast<size_t>(visible), draft);
    const SuiteTally& suite = tally.reading.suite;
    const pipeline::Work& work = tally.step.work;
    const bool are_alike = work.jobs == 1 || (tally.step.options.split && work.jobs == work.shards);
    if (Bitmap tests = are_alike ? suite.never_run() : suite.left_out(); tests.any())
      left_out[tally.reading.index] = std::move(tests);
  }
  for (const auto& [key, tally] : tallies) add_handovers(tally, tallies, context.pipeline, draft);
  return left_out;
}

}  // namespace whittle::collect

#include "collect/publish.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "base/files.h"
#include "base/unicode.h"
#include "ci/platform.h"
#include "collect/carry.h"
#include "collect/carry_tests.h"
#include "collect/costs.h"
#include "collect/earlier.h"
#include "collect/found.h"
#include "collect/misses.h"
#include "evidence/ref_store.h"
#include "lang/language.h"
#include "plan/builds.h"
#include "plan/gather.h"
#include "plan/stores.h"
#include "report/report.h"

namespace whittle::collect {
namespace {

// The commit that the recordings agree on, if the clone has it, and otherwise HEAD.
std::string commit_of(const Strings& recordings, const git::Repository& repository) {
  std::string head = repository.resolve("HEAD").value_or("");
  std::set<std::string> commits;
  for (const std::string& path : recordings) {
    try {
      const auto commit = plan::find_commit(repository, RecordingFile(path).commit);
      if (commit == head) return head;
      if (commit) commits.insert(*commit);
    } catch (const Error&) {
      continue;  // reported when it is folded
    }
  }
  return commits.size() == 1 ? *commits.begin() : head;
}

std::string summary(const pipeline::Pipeline& pipeline, const evidence::Generation& generation) {
  std::multimap<std::string, std::string> states;
  size_t usable = 0;
  for (const evidence::Recording& recording : generation.recordings) {
    std::string state = !recording.problem.empty() ? "unusable: " + recording.problem
                        : recording.commit != generation.commit
                            ? "usable, but drifted since " + recording.commit.substr(0, 12)
                        : recording.made_at != generation.commit
                            ? "usable, carried forward from " + recording.made_at.substr(0, 12)
                            : "usable";
    if (recording.problem.empty() &&
        (recording.covers & (evidence::kFiles | evidence::kPythonFunctions)) == evidence::kFiles)
      state += "; Python by whole files";
    if (const auto& suite = recording.suite; suite && suite->problem != evidence::kRanNoTests)
      state += suite->problem.empty()      ? "; " + counted(suite->tests.size(), "single test")
               : recording.problem.empty() ? "; all its tests run, since " + suite->problem
                                           : "";
    if (recording.variant != evidence::kDefaultVariant)
      state += fmt::format(" (variant {})", recording.variant);
    usable += recording.problem.empty() ? 1 : 0;
    states.emplace(recording.step, state);
  }
  std::string out = fmt::format("{} of {} usable at {}\n", usable,
                                counted(generation.recordings.size(), "recording"),
                                generation.commit.substr(0, 12));
  for (const pipeline::Step& step : pipeline.steps) {
    if (!states.contains(step.key)) states.emplace(step.key, "not recorded");
    const auto [first, last] = states.equal_range(step.key);
    for (auto state = first; state != last; ++state)
      out += fmt::format("  {:<24}  {}\n", printable(step.key), printable(state->second));
  }
  return out;
}

struct Assembly {
  evidence::EvidenceBuilder draft;
  std::vector<Failure> failures{};  // that these recordings show
  Strings flaky{};
  uint64_t milliseconds = 0;  // that their jobs ran
};

// The recordings and maps of `fresh`'s commit, with what can be carried forward from `older`.
Assembly assemble(evidence::EvidenceBuilder fresh, const Strings& recordings, Context context,
                  const evidence::Evidence* older, plan::Project& project, Warnings& warnings) {
  for (const evidence::BuildMap& map : fresh.maps) context.maps.push_back(&map);
  for (size_t i = 0; older != nullptr && i < older->maps.size(); ++i) {
    if (!is_replaced(older->maps[i], fresh.maps)) context.maps.push_back(&older->maps[i]);
  }
  const LeftOut left_out = fold(recordings, context, fresh, warnings);
  uint64_t milliseconds = 0;
  for (const evidence::Recording& recording : fresh.recordings)
    milliseconds += recording.milliseconds;
  if (older != nullptr) fresh.misses = older->misses;
  Strings flaky = find_flaky(older, fresh);
  if (older == nullptr) {
    carry_tests(nullptr, {}, left_out, fresh);
    return {std::move(fresh), {}, std::move(flaky), milliseconds};
  }
  Warnings ignored;  // the summary gives each step's cause
  const plan::GatherRequest question{
      .base = fresh.commit, .evidence = older, .drift = plan::GatherRequest::Drift::Always};
  select::Inputs inputs = plan::gather(project, question, ignored);
  plan::compare_drift(fresh.maps, inputs);
  std::vector<Failure> failures = find_failures(inputs, fresh);
  carry_forward(std::move(inputs), left_out, fresh);
  return {std::move(fresh), std::move(failures), std::move(flaky), milliseconds};
}

void add_to_ledger(Assembly& made, const std::vector<evidence::Miss>& misses) {
  evidence::Week& week = week_of(made.draft.ledger, made.draft.time);
  ++week.builds;
  week.of_builds.run += made.milliseconds;
  for (const evidence::Recording& recording : made.draft.recordings)
    week.of_builds.full += recording.milliseconds;
  for (const evidence::Miss& miss : misses)
    week.misses[name_of_miss(miss, made.draft.commit)] = valid_utf8(miss.account);
  for (const std::string& name : made.flaky) ++week.flaky[name];
}

}  // namespace

int publish(const CollectOptions& options) {
  const git::Checkout checkout(options.project.repo);
  if (!checkout.repository) throw InputError(checkout.problem);
  const git::Repository& repository = *checkout.repository;
  Warnings warnings;
  const Found found = find_files(options.folders, options.maps, warnings);
  evidence::EvidenceBuilder fresh;
  fresh.commit = options.commit.empty() ? commit_of(found.recordings, repository)
                                        : repository.resolve(options.commit).value_or("");
  if (fresh.commit.empty())
    throw InputError(
        "the commit to collect for is not in the clone; fetch it, or pass another --commit");
  plan::Project project(checkout, options.project, fresh.commit, warnings);
  Warnings ignored;  // about the base, which is not needed here
  const ci::Build build = ci::current_build(&repository, ignored);
  if (const std::string why = build.why_untrusted(project.config().evidence.branches);
      !why.empty() && !options.local) {
    throw InputError("only a trusted branch may publish evidence, and " + why);
  }

  for (const pipeline::Step& step : project.pipeline().steps)
    fresh.definitions[step.key] = step.definition;
  fresh.time = repository.commit(fresh.commit)->time;
  add_maps(found.maps, fresh, warnings);
  const auto tree = repository.tree(fresh.commit);
  const Snapshot snapshot(*tree, repository.ids(fresh.commit));
  Strings paths;
  for (const auto& [path, id] : snapshot.ids) paths.push_back(path);
  auto store = plan::open_store(options.evidence, project.config(), checkout);
  if (!store)
    store = plan::open_store(std::string(evidence::kDefaultStore), project.config(), checkout);
  const Context context{
      project.config(), project.pipeline(), snapshot, repository.commit(fresh.commit)->time, {},
      !options.local};
  const Warnings so_far = warnings;
  std::string text;
  std::vector<evidence::Miss> misses;
  evidence::publish(*store, [&](const std::vector<evidence::IndexEntry>& entries) {
    warnings = so_far;  // another publisher may make this run again
    if (!options.local) fresh.ledger = latest_ledger(*store, entries);
    std::optional<evidence::Evidence> older;
    std::optional<Assembly> made;
    try {
      if (!entries.empty()) {
        older = earlier_evidence(*store, entries, repository, fresh.commit);
        made = assemble(fresh, found.recordings, context, &*older, project, warnings);
      }
    } catch (const evidence::Damaged& error) {
      warnings = so_far;
      warnings.push_back(std::string("only this build's recordings are kept, since the earlier "
                                     "evidence cannot be read: ") +
                         error.what());
    }
    if (!made) made = assemble(fresh, found.recordings, context, nullptr, project, warnings);
    evidence::EvidenceBuilder& draft = made->draft;
    lang::index(*tree, paths, draft);
    // On a laptop a test may fail for a file that git ignores, and its author is there to see it.
    if (older && !options.local) {
      plan::Project past(checkout, options.project, fresh.commit, ignored);
      misses = account_for(made->failures, *older, draft, past);
      draft.misses.insert(draft.misses.end(), misses.begin(), misses.end());
      apply_misses(draft, context.commit_time, project.config().evidence.max_days);
      add_changes(*older, draft.commit, entries, past, draft.ledger);
    }
    if (!options.local) add_to_ledger(*made, misses);
    text = summary(project.pipeline(), draft);
    for (const std::string& name : made->flaky)
      text += fmt::format("{} is flaky: it failed, and then passed at the same commit\n",
                          printable(name));
    return std::move(draft);
  });
  warn(warnings);
  if (!misses.empty()) text += "\n" + report::text(summarise(misses), wants_colour());
  if (!options.misses_file.empty())
    write_file_atomically(options.misses_file,
                          misses.empty() ? "" : report::markdown(summarise(misses)));
  if (!options.local) print(text);
  return 0;
}

}  // namespace whittle::collect

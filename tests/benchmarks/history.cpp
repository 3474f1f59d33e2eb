// `generate` with Python evidence, and `replay`, on the history of a real repository. Both are
// timed beside `git diff --raw`. WHITTLE_BENCH_REPO names it, and WHITTLE_BENCH_COMMIT the newest
// commit.
#include <benchmark/benchmark.h>

#include <random>

#include "base/files.h"
#include "benchmarks/figures.h"
#include "evidence/directory_store.h"
#include "lang/python/name_index.h"
#include "plan/project.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

using evidence::Fact;

constexpr size_t kRecordings = 439;
constexpr size_t kFunctionsEach = 8000;
constexpr size_t kAge = 5;

struct History {
  explicit History(size_t count) : repo(environment("WHITTLE_BENCH_REPO")) {
    const std::string tip = environment("WHITTLE_BENCH_COMMIT");
    const std::string log = run({"git", "-C", repo, "rev-list", "--first-parent", "-n",
                                 std::to_string(count), tip.empty() ? "HEAD" : tip})
                                .out;
    for (const std::string_view line : lines_of(repo.empty() ? "" : std::string_view(log)))
      commits.emplace_back(line);
  }

  double git_seconds(size_t i) const {
    return run({"git", "-C", repo, "diff", "--raw", "--no-renames", commits[i + 1], commits[i]})
        .seconds;
  }

  std::string repo;
  Strings commits;  // newest first
};

// Every step enters the same 4,000 functions, and as many in runs of neighbours of its own.
evidence::EvidenceBuilder synthesise(const git::Checkout& checkout, const std::string& commit) {
  Warnings ignored;
  const plan::Project project(checkout, {}, commit, ignored);
  Strings paths;
  std::vector<std::pair<size_t, std::string>> functions;
  for (const auto& [path, kind] : project.tree().files("")) {
    if (!path.ends_with(".py")) continue;
    const lang::python::Outline outline = lang::python::OutlineCache::read(project.tree(), path);
    for (const lang::python::Entity& entity : outline.entities) {
      if (entity.role == lang::python::Entity::Role::Function)
        functions.emplace_back(paths.size(), lang::python::qualified_name(entity));
    }
    paths.push_back(path);
  }
  evidence::EvidenceBuilder draft;
  draft.commit = commit;
  const auto& steps = project.pipeline().steps;
  for (size_t i = 0; i < kRecordings; ++i) {
    draft.recordings.push_back({i < steps.size() ? steps[i].key : std::to_string(i), "", "1",
                                commit, commit, 0, "",
                                evidence::kCudaKernels | evidence::kRocmKernels | evidence::kFiles |
                                    evidence::kPythonFunctions});
    std::mt19937 random(0);
    for (size_t n = 0, at = 0; n < kFunctionsEach; ++n, ++at) {
      if (n == kFunctionsEach / 2) random.seed(i + 1);
      if (n % 10 == 0) at = random();
      const auto& [file, name] = functions[at % functions.size()];
      draft.facts.at(Fact::Imported, paths[file]).set(i);
      draft.facts.at(Fact::EnteredPython, paths[file], name).set(i);
    }
  }
  draft.names = lang::python::build_name_index(project.tree(), paths, draft.facts);
  return draft;
}

// Each generation serves five commits, whose bases are 3 to 7 commits past it.
void functions(benchmark::State& state) {
  const History history(40);
  if (history.commits.size() < 40) return state.SkipWithError("needs WHITTLE_BENCH_REPO");
  const Sandbox sandbox({});
  const git::Checkout checkout(history.repo);
  std::vector<double> ratios;
  std::vector<double> memory;
  while (state.KeepRunning()) {
    for (size_t i = 0; i < 30; ++i) {
      if (i % kAge == 0) {
        sandbox.must("rm -rf ../evidence");
        evidence::publish(*evidence::directory_store(sandbox.store), [&](const auto&) {
          return synthesise(checkout, history.commits[i + 8]);
        });
      }
      const Strings command{timed_binary(), "generate",         "--repo",
                            history.repo,   "--base",           history.commits[i + 1],
                            "--head",       history.commits[i], "--format",
                            "json",         "--evidence",       sandbox.store};
      memory.push_back(static_cast<double>(peak_kib(command)) / 1024);
      const Result ours = run(command);
      if (ours.status != 0 || contains(ours.err, "without evidence")) throw Error(ours.err);
      ratios.push_back(ours.seconds / history.git_seconds(i));
    }
  }
  state.counters["median_x_git"] = percentile(ratios, 0.5);
  state.counters["p90_x_git"] = percentile(ratios, 0.9);
  state.counters["median_MiB"] = percentile(memory, 0.5);
  state.counters["peak_MiB"] = percentile(memory, 1);
}

void replay(benchmark::State& state) {
  const History history(1001);
  if (history.commits.size() < 2) return state.SkipWithError("needs WHITTLE_BENCH_REPO");
  const Strings command{timed_binary(),          "replay",    "--repo", history.repo, "--head",
                        history.commits.front(), "--commits", "1000",   "--format",   "html"};
  while (state.KeepRunning()) {
    state.counters["peak_MiB"] = static_cast<double>(peak_kib(command)) / 1024;
    double git = 0;
    for (size_t i = 0; i + 1 < history.commits.size(); ++i) git += history.git_seconds(i);
    const Result ours = run(command);
    if (ours.status != 0) throw Error(ours.err);
    state.counters["x_git"] = ours.seconds / git;
  }
}

BENCHMARK(functions)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(replay)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace whittle::test

// What recording costs a command, and what collecting costs.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <random>

#include "base/files.h"
#include "benchmarks/figures.h"
#include "recorder/format.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

// WHITTLE_BENCH_COMMAND is a shell command, run in the present folder. WHITTLE_BENCH_OTHER is
// another to set beside it. The runs take turns, and the best of each counts.
void record(benchmark::State& state) {
  const std::string command = environment("WHITTLE_BENCH_COMMAND");
  const std::string other = environment("WHITTLE_BENCH_OTHER");
  if (command.empty()) return state.SkipWithError("set WHITTLE_BENCH_COMMAND");
  const Sandbox sandbox({});
  std::map<std::string, Strings> runs{{"plain", {"sh", "-ec", command}},
                                      {"recorded",
                                       {timed_binary(), "record", "--step", "s", "--out",
                                        sandbox.scratch, "--", "sh", "-ec", command}}};
  if (!other.empty()) runs["other"] = {"sh", "-ec", other};
  std::map<std::string, double> best;
  while (state.KeepRunning()) {
    for (const auto& [name, argv] : runs) {
      const Result result = run(argv);
      if (result.status != 0) throw Error(name + " failed: " + result.out + result.err);
      best[name] = best.contains(name) ? std::min(best[name], result.seconds) : result.seconds;
    }
  }
  for (const auto& [name, seconds] : best)
    state.counters[name == "plain" ? "plain_s" : name + "_x"] =
        seconds / (name == "plain" ? 1 : best["plain"]);
}

BENCHMARK(record)->Iterations(5)->Unit(benchmark::kSecond);

constexpr size_t kSteps = 250;
constexpr size_t kModules = 4241;

// A job that imported 1,000 modules, entered 2,000 functions and launched 500 kernels.
std::string recording(size_t job, size_t shards, const std::string& commit, std::mt19937& random) {
  std::string out = WHITTLE_RECORDING_MAGIC + std::string(1, '\0');
  const auto add = [&](const std::string& record) { out.append(record).append(1, '\0'); };
  for (const std::string& field :
       Strings{fmt::format("step\ts{}", job % kSteps),
               fmt::format("shard\t{}/{}", job / kSteps, shards), "variant\t1", "commit\t" + commit,
               "root\t/src", "passed\ttrue", "started\t1"}) {
    add("=" + field);
  }
  for (int i = 0; i < 1000; ++i) {
    const std::string file = fmt::format("/src/lib/package/module_{}.py", random() % kModules);
    add("I" + file);
    for (int n = 0; n < 2; ++n)
      add(fmt::format("PSomeModelRunner.method_{}\t{}", random() % 12, file));
    if (i % 2 == 0)
      add(fmt::format("C_Z6kernelIN3c108BFloat16ELi{}EEvPT_PKS2_PKfS4_PKiiiif", random() % 19704));
  }
  add("$" + std::to_string(whittle_checksum(out.data(), out.size())));
  return out;
}

void collect(benchmark::State& state) {
  Files files;
  std::string steps;
  for (size_t i = 0; i < kSteps; ++i) steps += fmt::format("- {{key: s{}, command: t}}\n", i);
  for (size_t i = 0; i < kModules; ++i)
    files[fmt::format("lib/package/module_{}.py", i)] = std::to_string(i);
  const Sandbox repo(merged(files, {{kPipelineFile, steps}}));
  std::map<size_t, double> seconds;
  while (state.KeepRunning()) {
    for (const size_t jobs : {1750, 7000}) {
      repo.must("rm -rf ../evidence ../recordings; mkdir ../recordings");
      std::mt19937 random(1);
      for (size_t job = 0; job < jobs; ++job) {
        std::ofstream(fmt::format("{}/recordings/{}.recording", repo.scratch, job))
            << recording(job, jobs / kSteps, repo.base, random);
      }
      const auto start = std::chrono::steady_clock::now();
      const long peak = peak_kib({timed_binary(), "collect", "--repo", repo.root, "--evidence",
                                  repo.store, repo.scratch + "/recordings"});
      seconds[jobs] =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      state.counters[fmt::format("MiB_for_{}", jobs)] = static_cast<double>(peak) / 1024;
      if (!repo.must("whittle collect --evidence ../evidence").starts_with("250 of 250"))
        throw Error("the recordings were not usable");
    }
  }
  state.counters["x_time_for_4x_files"] = seconds[7000] / seconds[1750];
  state.counters["s_for_7000"] = seconds[7000];
}

BENCHMARK(collect)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace whittle::test

// What recording costs a command.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "base/files.h"
#include "benchmarks/figures.h"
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

}  // namespace
}  // namespace whittle::test

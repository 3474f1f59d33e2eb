// Reading every object's kernels, beside `cuobjdump -symbols` on the same cores.
#include <benchmark/benchmark.h>

#include <chrono>

#include "base/files.h"
#include "base/parallel.h"
#include "benchmarks/figures.h"
#include "build/buildmap/compile_commands.h"
#include "build/buildmap/device_code.h"
#include "build/buildmap/elf.h"
#include "build/buildmap/mapped_file.h"
#include "evidence/kernel_name.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

double seconds_for(size_t count, const std::function<void(size_t)>& work) {
  const auto start = std::chrono::steady_clock::now();
  parallel_for(count, work);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// WHITTLE_BENCH_BUILD names a finished CUDA build of the sources in WHITTLE_BENCH_SOURCES.
void map(benchmark::State& state) {
  const std::string build = environment("WHITTLE_BENCH_BUILD");
  if (build.empty())
    return state.SkipWithError("set WHITTLE_BENCH_BUILD and WHITTLE_BENCH_SOURCES");
  auto commands = buildmap::read_compile_commands(build + "/compile_commands.json");
  std::erase_if(commands, [](auto& command) { return !command.source.ends_with(".cu"); });
  std::vector<Keys> ours(commands.size());
  std::vector<Keys> theirs(commands.size());
  const Sandbox sandbox({});
  const Strings whole{timed_binary(),
                      "map",
                      "--strict",
                      "--repo",
                      environment("WHITTLE_BENCH_SOURCES"),
                      "--build-dir",
                      build,
                      "--out",
                      sandbox.scratch + "/map.gz"};
  Strings listings(commands.size());
  while (state.KeepRunning()) {
    const double cuobjdump = seconds_for(commands.size(), [&](size_t i) {
      listings[i] = run({"cuobjdump", "-symbols", commands[i].object}).out;
    });
    const double reading = seconds_for(commands.size(), [&](size_t i) {
      ours[i] = buildmap::read_object(buildmap::MappedFile(commands[i].object).bytes()).kernels;
    });
    state.counters["reading_x_faster"] = cuobjdump / reading;
    state.counters["whole_map_x_faster"] = cuobjdump / run(whole).seconds;
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    for (const std::string_view line : lines_of(listings[i])) {
      if (contains(line, "STO_ENTRY"))
        theirs[i].insert(evidence::normal_kernel_name(split(line, " \t").back()));
    }
    state.counters["objects"] += 1;
    state.counters["kernels"] += static_cast<double>(ours[i].size());
    state.counters["objects_that_differ"] += ours[i] == theirs[i] ? 0 : 1;
  }
  state.counters["peak_MiB"] = static_cast<double>(peak_kib(whole)) / 1024;
}

BENCHMARK(map)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace whittle::test

// What `whittle collect` costs, on synthetic recordings of vLLM's size.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <chrono>
#include <fstream>
#include <random>

#include "benchmarks/figures.h"
#include "recorder/format.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

constexpr size_t kSteps = 250;
constexpr size_t kModules = 4241;

struct Load {
  size_t jobs;
  size_t functions_a_module;
  size_t tests_a_job = 0;
  size_t run_one_in = 1;  // of the tests; the others are left out
};

std::string record(char kind, const std::string& text) { return kind + text; }

// Each test uses about one in 16 of the job's records.
Strings test_records(const Load& load, size_t records, std::mt19937& random) {
  Strings out{record(kRecordRunner, fmt::format("{}\t1", kWordStarted)),
              record(kRecordRunner, fmt::format("{}\t1", kWordEnded))};
  for (size_t test = 0; test < load.tests_a_job; ++test) {
    const bool runs = test % load.run_one_in == 0;
    const uint64_t scope = runs ? (uint64_t{1} << 32U) + 2 * test : 0;
    out.push_back(
        record(kRecordTest, fmt::format("{:x} {} {} 10 0\ttests/test_model.py::test_case[{}]",
                                        test + 1, scope, runs ? kWordPassed : kWordLeftOut, test)));
    if (!runs) continue;
    std::string uses = record(kRecordScope, fmt::format("{}\t1", scope));
    for (size_t at = 1, gap = 0; (at += gap = 1 + random() % 31) < records;)
      uses += fmt::format(" {}", gap);
    out.push_back(std::move(uses));
  }
  return out;
}

// A job that imported 1,000 modules, entered functions of each, and launched 500 kernels.
std::string recording(size_t job, const Load& load, const std::string& commit) {
  std::mt19937 random(job);
  std::string out = WHITTLE_RECORDING_MAGIC + std::string(1, '\0');
  const auto add = [&](char kind, const std::string& text) {
    out.append(record(kind, text)).append(1, '\0');
  };
  for (const std::string& field :
       Strings{fmt::format("step\ts{}", job % kSteps),
               fmt::format("shard\t{}/{}", job / kSteps, load.jobs / kSteps), "variant\t1",
               "commit\t" + commit, "root\t/src", "passed\ttrue", "started\t1",
               fmt::format("tests\t{}", load.tests_a_job > 0)}) {
    add(kRecordField, field);
  }
  for (int i = 0; i < 1000; ++i) {
    const std::string file = fmt::format("/src/lib/package/module_{}.py", random() % kModules);
    add(kRecordImported, file);
    for (size_t n = 0; n < load.functions_a_module; ++n)
      add(kRecordPython, fmt::format("SomeModelRunner.method_{}\t{}", random() % 12, file));
    if (i % 2 == 0)
      add(kRecordCudaKernel,
          fmt::format("_Z6kernelIN3c108BFloat16ELi{}EEvPT_PKS2_PKfS4_PKiiiif", random() % 19704));
  }
  if (load.tests_a_job > 0) {
    for (const auto& text : test_records(load, 1500 + 1000 * load.functions_a_module, random))
      add(text[0], text.substr(1));
  }
  add(kRecordEnd, std::to_string(whittle_checksum(out.data(), out.size())));
  return out;
}

Files project() {
  std::string steps;
  for (size_t i = 0; i < kSteps; ++i) steps += fmt::format("- {{key: s{}, command: t}}\n", i);
  Files files{{".whittle.yaml", "tests: true\n"}, {kPipelineFile, steps}};
  for (size_t i = 0; i < kModules; ++i)
    files[fmt::format("lib/package/module_{}.py", i)] = std::to_string(i);
  return files;
}

// Collects into the store as it is, and returns the seconds.
double time_collect(const Sandbox& repo, const Load& load, const std::string& name,
                    benchmark::State& state) {
  repo.must("rm -rf ../recordings; mkdir ../recordings");
  const std::string commit(trim(repo.must("git rev-parse HEAD")));
  for (size_t job = 0; job < load.jobs; ++job) {
    std::ofstream(fmt::format("{}/recordings/{}.recording", repo.scratch, job))
        << recording(job, load, commit);
  }
  const auto start = std::chrono::steady_clock::now();
  const long peak = peak_kib({timed_binary(), "collect", "--repo", repo.root, "--evidence",
                              repo.store, repo.scratch + "/recordings"});
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  state.counters[name + "_MiB"] = static_cast<double>(peak) / 1024;
  state.counters[name + "_s"] = took.count();
  if (!repo.must("whittle collect --evidence ../evidence").starts_with("250 of 250"))
    throw Error("the recordings were not usable");
  return took.count();
}

void collect(benchmark::State& state) {
  const Sandbox repo(project());
  while (state.KeepRunning()) {
    const double few = time_collect(repo, {1750, 2}, "1750_jobs", state);
    repo.must("rm -rf ../evidence");
    state.counters["x_time_for_4x_files"] = time_collect(repo, {7000, 2}, "7000_jobs", state) / few;
  }
}

// The last build leaves most tests out, so their facts are carried over from the one before.
void collect_tests(benchmark::State& state) {
  const Sandbox repo(project());
  while (state.KeepRunning()) {
    const double steps = time_collect(repo, {kSteps, 8}, "steps", state);
    repo.must("rm -rf ../evidence");
    state.counters["tests_x"] = time_collect(repo, {kSteps, 8, 400}, "tests", state) / steps;
    repo.commit({{"README.md", "Text.\n"}});
    state.counters["carried_x"] = time_collect(repo, {kSteps, 8, 400, 5}, "carried", state) / steps;
  }
}

BENCHMARK(collect)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(collect_tests)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace whittle::test

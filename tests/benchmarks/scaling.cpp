// `generate` on a made-up project of vLLM's size, and with each dimension in turn ten times that.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <random>

#include "base/files.h"
#include "base/json.h"
#include "benchmarks/figures.h"
#include "evidence/directory_store.h"
#include "lang/python/name_index.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

using evidence::Fact;

struct Size {
  size_t steps = 440;
  size_t kernels = 10'500;
  size_t functions = 64'000;
  size_t changed_files = 200;
};
constexpr size_t kScaledModules = 4000;
constexpr size_t kScaledObjects = 500;
constexpr size_t kKernelsEach = 3;  // in an object's source; the rest are instantiations

std::string module_path(size_t i) { return fmt::format("lib/area{}/module{}.py", i % 60, i); }
std::string source_path(size_t i) { return fmt::format("csrc/file{}.cu", i); }

std::string symbol(size_t kernel) {
  const std::string name =
      fmt::format("k{}_{}", kernel % kScaledObjects, kernel / kScaledObjects % kKernelsEach);
  return fmt::format("_Z{}{}IN3c108BFloat16ELi{}EEvPT_PKS2_PKfS4_PKiiiif", name.size(), name,
                     kernel);
}

// A changed file has another constant, and another body for its first function or kernel.
Files files_of(const Size& size, size_t changed) {
  std::string steps;
  for (size_t i = 0; i < size.steps; ++i) {
    steps += fmt::format(
        "- label: Suite {0}\n  key: s{0}\n  agents: {{queue: gpu}}\n  if_changed: [csrc/**, "
        "lib/area{1}/**]\n"
        "  commands:\n  - pytest -v -s tests/area{1}/test_a{0}.py\n  - pytest "
        "tests/area{1}/test_b{0}.py\n",
        i, i % 60);
  }
  Files files{{kPipelineFile, steps}};
  for (size_t i = 0; i < kScaledModules; ++i) {
    const int value = i < changed * 9 / 10 ? 2 : 1;
    std::string text = fmt::format("LIMIT{} = {}\n", i, value);
    for (size_t n = 0; n < size.functions / kScaledModules; ++n)
      text += fmt::format("def f{}(x):\n    return min(x + {}, {})\n", n, n == 0 ? value : 0,
                          n == 1 ? fmt::format("LIMIT{}", i) : "9");
    files[module_path(i)] = text;
  }
  for (size_t i = 0; i < kScaledObjects; ++i) {
    std::string text;
    for (size_t n = 0; n < kKernelsEach; ++n)
      text +=
          fmt::format("template <class T, int N> __global__ void k{}_{}(T* v) {{ *v += {}; }}\n", i,
                      n, n == 0 && i < changed / 10 ? 2 : 1);
    files[source_path(i)] = text;
  }
  return files;
}

// Each step runs an eighth of the functions and a twentieth of the kernels.
evidence::Draft evidence_of(const Size& size, const Sandbox& repo) {
  evidence::Draft draft;
  draft.commit = repo.base;
  evidence::KernelMap& map = draft.maps.emplace_back(
      evidence::KernelMap{"", "cuda", repo.base, "", {}, {}, {{"ops.so", {"id"}}}});
  for (size_t i = 0; i < kScaledObjects; ++i) map.files.push_back(source_path(i));
  std::sort(map.files.begin(), map.files.end());
  for (size_t i = 0; i < kScaledObjects; ++i)
    map.objects.push_back({source_path(i), {map.file(source_path(i)).value_or(0)}, {}, {0}, {}});
  for (size_t i = 0; i < size.steps; ++i) {
    draft.recordings.push_back(
        {fmt::format("s{}", i), "", "1", repo.base, repo.base, 0, "",
         evidence::kCudaKernels | evidence::kFiles | evidence::kPythonFunctions,
         evidence::kCudaKernels});
  }
  std::mt19937 random(1);
  const auto some_steps = [&](size_t one_in) {
    Bitmap steps;
    for (size_t n = 0; n < size.steps / one_in; ++n) steps.set(random() % size.steps);
    return steps;
  };
  for (size_t i = 0; i < size.kernels; ++i) {
    map.objects[i % kScaledObjects].kernels.push_back(symbol(i));
    draft.facts.at(Fact::Launched, symbol(i)) = some_steps(20);
  }
  Strings paths;
  for (size_t i = 0; i < kScaledModules; ++i) paths.push_back(module_path(i));
  std::sort(paths.begin(), paths.end());
  for (size_t i = 0; i < size.functions; ++i) {
    const Bitmap steps = some_steps(8);
    draft.facts.at(Fact::EnteredPython, paths[i % kScaledModules],
                   fmt::format("f{}", i / kScaledModules)) = steps;
    draft.facts.at(Fact::Imported, paths[i % kScaledModules]) |= steps;
  }
  draft.names = lang::python::build_name_index(DiskTree(repo.root), paths, draft.facts);
  return draft;
}

// The median seconds of nine runs, and the peak memory.
std::pair<double, double> cost_of(const Size& size) {
  const Sandbox repo(files_of(size, 0));
  evidence::publish(*evidence::directory_store(repo.store),
                    [&](auto&) { return evidence_of(size, repo); });
  repo.commit(files_of(size, size.changed_files));
  repo.must("git repack -adq");
  const Strings command{timed_binary(), "generate",   "--repo",   repo.root,  "--base",
                        repo.base,      "--evidence", repo.store, "--format", "json"};
  std::vector<double> seconds;
  while (seconds.size() < 9) {
    const Result result = run(command);
    if (result.status != 0 || !result.err.empty() || parse_json(result.out).at("run_all"))
      throw Error(result.err);
    seconds.push_back(result.seconds);
  }
  return {percentile(seconds, 0.5), static_cast<double>(peak_kib(command))};
}

void scaling(benchmark::State& state) {
  while (state.KeepRunning()) {
    const auto [seconds, memory] = cost_of({});
    for (const auto& [name, dimension] :
         std::map<std::string, size_t Size::*>{{"steps", &Size::steps},
                                               {"kernels", &Size::kernels},
                                               {"functions", &Size::functions},
                                               {"changed_files", &Size::changed_files}}) {
      Size larger;
      larger.*dimension *= 10;
      const auto [more_seconds, more_memory] = cost_of(larger);
      state.counters[name + "_x_time"] = more_seconds / seconds;
      state.counters[name + "_x_memory"] = more_memory / memory;
    }
  }
}

BENCHMARK(scaling)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace whittle::test

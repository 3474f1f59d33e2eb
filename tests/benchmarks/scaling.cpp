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
  size_t tests = 0;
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
  if (size.tests > 0) files[".whittle.yaml"] = "tests: true\n";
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

// Each function of a step is entered by a run of up to a tenth of its tests.
void add_tests(size_t each, evidence::EvidenceBuilder& draft) {
  std::mt19937_64 random(2);
  for (size_t step = 0; step < draft.recordings.size(); ++step) {
    evidence::Suite& suite = draft.recordings[step].suite.emplace();
    for (size_t i = 0; i < each; ++i) {
      suite.tests.push_back({random(), static_cast<uint32_t>(random() % 5000), true});
      draft.test_ids[step].push_back(
          fmt::format("tests/test_a{}.py::test_{}[{}]", step, i / 20, i));
    }
  }
  draft.facts.for_each([&](Fact fact, std::string_view subject, std::string_view name,
                           const Bitmap& who) {
    for (const size_t step : who.members()) {
      const size_t first = fact == Fact::Imported ? 0 : random() % each;
      const size_t end = fact == Fact::Imported ? each : first + 1 + random() % (each / 10);
      draft.test_facts.add(step, fact, subject, name, Bitmap::range(first, std::min(end, each)));
    }
  });
}

// Each step runs an eighth of the functions and a twentieth of the kernels.
evidence::EvidenceBuilder evidence_of(const Size& size, const Sandbox& repo) {
  evidence::EvidenceBuilder draft;
  draft.commit = repo.base;
  evidence::BuildMap& map = draft.maps.emplace_back(
      evidence::BuildMap{"", "cuda", repo.base, "", {}, {}, {{"ops.so", {"id"}}}});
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
  if (size.tests > 0) add_tests(size.tests / size.steps, draft);
  return draft;
}

struct Cost {
  double seconds;  // the median of nine runs
  double kib;
  double git_seconds;
  double evidence_bytes;
};

Cost cost_of(const Size& size) {
  const Sandbox repo(files_of(size, 0));
  evidence::publish(*evidence::directory_store(repo.store),
                    [&](auto&) { return evidence_of(size, repo); });
  repo.commit(files_of(size, size.changed_files));
  repo.must("git repack -adq");
  const Strings command{timed_binary(), "generate",   "--repo",   repo.root,  "--base",
                        repo.base,      "--evidence", repo.store, "--format", "json"};
  std::vector<double> seconds;
  std::vector<double> git;
  while (seconds.size() < 9) {
    const Result result = run(command);
    if (result.status != 0 || !result.err.empty() || parse_json(result.out).at("run_all"))
      throw Error(result.err);
    seconds.push_back(result.seconds);
    git.push_back(run({"git", "diff", "--raw", repo.base, "HEAD"}, repo.root).seconds);
  }
  return {percentile(seconds, 0.5), static_cast<double>(peak_kib(command)), percentile(git, 0.5),
          std::stod(repo.must("cat ../evidence/* | wc -c"))};
}

void scaling(benchmark::State& state) {
  while (state.KeepRunning()) {
    const Cost usual = cost_of({});
    for (const auto& [name, dimension] :
         std::map<std::string, size_t Size::*>{{"steps", &Size::steps},
                                               {"kernels", &Size::kernels},
                                               {"functions", &Size::functions},
                                               {"changed_files", &Size::changed_files}}) {
      Size larger;
      larger.*dimension *= 10;
      const Cost cost = cost_of(larger);
      state.counters[name + "_x_time"] = cost.seconds / usual.seconds;
      state.counters[name + "_x_memory"] = cost.kib / usual.kib;
    }
  }
}

void many_tests(benchmark::State& state) {
  while (state.KeepRunning()) {
    const Cost usual = cost_of({.changed_files = 10, .tests = 100'000});
    const Cost larger = cost_of({.changed_files = 10, .tests = 1'000'000});
    state.counters["x_git"] = usual.seconds / usual.git_seconds;
    state.counters["MiB"] = usual.kib / 1024;
    state.counters["evidence_MB"] = usual.evidence_bytes / 1e6;
    state.counters["tenfold_x_time"] = larger.seconds / usual.seconds;
    state.counters["tenfold_x_memory"] = larger.kib / usual.kib;
    state.counters["tenfold_x_evidence"] = larger.evidence_bytes / usual.evidence_bytes;
  }
}

BENCHMARK(many_tests)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(scaling)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace whittle::test

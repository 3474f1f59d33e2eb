// `whittle generate` beside `git diff --raw`, with kernel evidence of vLLM's size.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/files.h"
#include "base/path.h"
#include "benchmarks/figures.h"
#include "lang/cpp/outline.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

constexpr size_t kObjects = 569;
constexpr size_t kMappedKernels = 10447;
constexpr size_t kLaunchedKernels = 19704;
constexpr size_t kRecordedSteps = 250;

// As long as a templated kernel's symbol typically is.
std::string symbol(std::string_view name, size_t instance) {
  return fmt::format(
      "_Z{}{}IN3c108BFloat16ELi{}EN7cutlass4gemm9GemmShapeILi128ELi{}ELi64EEEEvPT_PKS7_PKfS9_"
      "PKiiiif",
      name.size(), name, instance, instance * 8);
}

// Objects for the sources of `csrc`, repeated to vLLM's count, that each include a few of its
// headers.
KernelEvidence synthesise(const std::map<std::string, Strings>& kernels, const Strings& headers,
                          const Strings& steps) {
  std::mt19937 random(1);
  KernelEvidence evidence;
  Strings symbols;
  auto file = kernels.begin();
  for (size_t i = 0; i < kObjects; ++i, file = ++file == kernels.end() ? kernels.begin() : file) {
    KernelEvidence::Object& object =
        evidence.objects.emplace_back(KernelEvidence::Object{file->first, {}, {}});
    for (int n = 0; n < 12; ++n) object.headers.push_back(headers[random() % headers.size()]);
    while (symbols.size() < kMappedKernels * (i + 1) / kObjects) {
      symbols.push_back(symbol(file->second[symbols.size() % file->second.size()], symbols.size()));
      object.symbols.push_back(symbols.back());
    }
  }
  while (symbols.size() < kLaunchedKernels)
    symbols.push_back(symbol("library_kernel", symbols.size()));
  size_t next = 0;
  for (size_t i = 0; i < std::min(kRecordedSteps, steps.size()); ++i) {
    for (size_t n = 200 + random() % 651; n > 0; --n)
      evidence.launched[steps[i]].push_back(
          symbols[n % 2 == 0 ? next++ % symbols.size() : random() % symbols.size()]);
  }
  return evidence;
}

KernelEvidence evidence_for(const std::string& repo, const std::string& commit) {
  std::map<std::string, Strings> kernels;
  Strings headers;
  const std::string listing =
      run({"git", "-C", repo, "ls-tree", "-r", "--name-only", commit, "csrc"}).out;
  for (const std::string_view path : lines_of(listing)) {
    if (path.ends_with(".h") || path.ends_with(".cuh")) headers.emplace_back(path);
    if (!path.ends_with(".cu")) continue;
    const auto outline = lang::cpp::IndexedOutline::parse(
        path, run({"git", "-C", repo, "show", fmt::format("{}:{}", commit, path)}).out);
    for (const lang::cpp::Entity& entity : outline.entities) {
      if (entity.role == lang::cpp::Entity::Role::Kernel)
        kernels[std::string(path)].emplace_back(entity.name());
    }
  }
  const std::string keys = run({timed_binary(), "generate", "--repo", repo, "--head", commit,
                                "--optional", "--format", "keys"})
                               .out;
  const auto steps = split(keys, "[]\",\n");
  return synthesise(kernels, headers, {steps.begin(), steps.end()});
}

// A repository with about as many files, steps and lines of YAML and CUDA as vLLM.
void fill(const Sandbox& repo) {
  Files files;
  std::string steps;
  for (int i = 0; i < 290; ++i) {
    steps += fmt::format(
        "- label: Suite {0}\n  key: suite-{0}\n  timeout_in_minutes: 45\n  agents:\n    queue: "
        "gpu\n  if_changed:\n  - csrc/**\n",
        i);
    for (int n = 0; n < 4; ++n) steps += fmt::format("  - lib/area{}/part{}/**\n", (i + n) % 60, n);
    steps += "  commands:\n";
    for (int n = 0; n < 5; ++n)
      steps += fmt::format("  - pytest -v -s tests/area{}/part{}/test_module_{}.py --shard-id=0\n",
                           i % 60, n, i);
  }
  files[kPipelineFile] = steps;
  for (int i = 0; i < 6000; ++i)
    files[fmt::format("lib/area{}/part{}/module_{}.py", i % 60, i / 60 % 10, i)] =
        std::to_string(i);
  for (int i = 0; i < 400; ++i) {
    std::string text;
    for (int n = 0; n < 8; ++n) {
      text += fmt::format("template <class T> {} void f{}_{}(T* v) {{\n",
                          i < 200 ? "__global__" : "__device__", i, n);
      for (int line = 0; line < 40; ++line)
        text += fmt::format("  v[threadIdx.x + {0}] *= v[blockIdx.x * {0}];\n", line);
      text += "}\n";
    }
    files[fmt::format("csrc/file{}.{}", i, i < 200 ? "cu" : "cuh")] = text;
  }
  repo.commit(files);
  for (int i = 0; i < 6; ++i)
    repo.edit(
        i % 2 == 0 ? fmt::format("csrc/file{}.cu", i) : fmt::format("csrc/file{}.cuh", 200 + i),
        "*=", "+=");
  repo.must("git gc -q");
}

// WHITTLE_BENCH_REPO names a clone of vLLM, and WHITTLE_BENCH_COMMIT the newest commit to use.
// The argument is the age of the evidence in commits, or -1 for none.
void generate(benchmark::State& state) {
  const Sandbox sandbox({});
  const bool real = !environment("WHITTLE_BENCH_REPO").empty();
  if (!real) fill(sandbox);
  const std::string repo = real ? environment("WHITTLE_BENCH_REPO") : sandbox.root;
  const std::string tip = real && !environment("WHITTLE_BENCH_COMMIT").empty()
                              ? environment("WHITTLE_BENCH_COMMIT")
                              : "HEAD";
  const auto age = static_cast<size_t>(std::max<int64_t>(state.range(0), 0));
  const std::string log =
      run({"git", "-C", repo, "rev-list", "--first-parent", "-n", real ? "106" : "7", tip}).out;
  const auto lines = lines_of(log);
  const Strings commits(lines.begin(), lines.end());
  const KernelEvidence evidence = evidence_for(repo, commits.back());
  std::vector<double> ratios;
  long peak = 0;
  while (state.KeepRunning()) {
    for (size_t i = 0; i + 1 + age < commits.size() && i < 100; ++i) {
      Strings command{timed_binary(), "generate", "--repo",   repo,       "--base",
                      commits[i + 1], "--head",   commits[i], "--format", "json"};
      if (state.range(0) >= 0) {
        evidence.write(sandbox.scratch, commits[i + 1 + age]);
        sandbox.must(
            "rm -rf ../evidence; whittle import --evidence ../evidence --kernel-map ../map.json "
            "--kernel-table ../table.json");
        command.insert(command.end(), {"--evidence", sandbox.store});
      }
      const Result ours = run(command);
      if (ours.status != 0 || contains(ours.err, "without evidence")) throw Error(ours.err);
      ratios.push_back(ours.seconds / run({"git", "-C", repo, "diff", "--raw", "--no-renames",
                                           commits[i + 1], commits[i]})
                                          .seconds);
      peak = std::max(peak, peak_kib(command));
    }
  }
  state.counters["median_x_git"] = percentile(ratios, 0.5);
  state.counters["p90_x_git"] = percentile(ratios, 0.9);
  state.counters["worst_x_git"] = percentile(ratios, 1);
  state.counters["peak_MiB"] = static_cast<double>(peak) / 1024;
}

BENCHMARK(generate)
    ->ArgName("evidence_age")
    ->Arg(-1)
    ->Arg(0)
    ->Arg(5)
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace whittle::test

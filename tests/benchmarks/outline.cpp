// Outlines every C++, CUDA and Python file below WHITTLE_BENCH_SOURCES, or else whittle's own.
#include "lang/cpp/outline.h"

#include <benchmark/benchmark.h>

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "lang/python/outline.h"

namespace whittle::test {
namespace {

template <class File>
void outline(benchmark::State& state, bool (*is_source)(std::string_view)) {
  const std::string folder = environment("WHITTLE_BENCH_SOURCES");
  Strings texts;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(folder.empty() ? WHITTLE_SOURCE : folder)) {
    if (entry.is_regular_file() && is_source(entry.path().string()))
      texts.push_back(read_file(entry.path()));
  }
  int64_t bytes = 0;
  double failures = 0;
  while (state.KeepRunning()) {
    failures = 0;
    for (const std::string& text : texts) {
      failures += File::parse("", text).failure.empty() ? 0 : 1;
      bytes += static_cast<int64_t>(text.size());
    }
  }
  state.SetBytesProcessed(bytes);
  state.counters["files"] = static_cast<double>(texts.size());
  state.counters["whole_files"] = failures;
}

void outline_cpp(benchmark::State& state) {
  outline<lang::cpp::IndexedOutline>(state, lang::cpp::is_cpp);
}

void outline_python(benchmark::State& state) {
  outline<lang::python::IndexedOutline>(
      state, [](std::string_view path) { return path.ends_with(".py"); });
}

BENCHMARK(outline_cpp)->Name("outline/cpp")->Unit(benchmark::kMillisecond);
BENCHMARK(outline_python)->Name("outline/python")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace whittle::test

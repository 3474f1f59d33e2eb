// Outlines every C++, CUDA and Python file below WHITTLE_BENCH_SOURCES, or else whittle's own.
#include "source/outline.h"

#include <benchmark/benchmark.h>

#include <filesystem>

#include "base/files.h"
#include "base/text.h"

namespace whittle::test {
namespace {

void outline(benchmark::State& state, source::Language language) {
  const std::string folder = environment("WHITTLE_BENCH_SOURCES");
  Strings texts;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(folder.empty() ? WHITTLE_SOURCE : folder)) {
    if (entry.is_regular_file() && source::language_of(entry.path().string()) == language)
      texts.push_back(read_file(entry.path()));
  }
  int64_t bytes = 0;
  double failures = 0;
  while (state.KeepRunning()) {
    failures = 0;
    for (const std::string& text : texts) {
      failures += source::outline_of(language, text).failure.empty() ? 0 : 1;
      bytes += static_cast<int64_t>(text.size());
    }
  }
  state.SetBytesProcessed(bytes);
  state.counters["files"] = static_cast<double>(texts.size());
  state.counters["whole_files"] = failures;
}

BENCHMARK_CAPTURE(outline, cpp, source::Language::Cpp)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(outline, python, source::Language::Python)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace whittle::test

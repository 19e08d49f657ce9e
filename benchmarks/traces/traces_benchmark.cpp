#include <benchmark/benchmark.h>
#include <malloc.h>
#include <unistd.h>

#include <filesystem>

#include "api/compare.hpp"
#include "api/timeline.hpp"
#include "tests/support/pipeline_trace.hpp"

namespace spillcast {
namespace {

/// As many spans as the benchmark's argument, and as many flows.
Trace sample(const benchmark::State& state, int read = 2) {
  return trace_of({.read = read, .compute = 3, .layers = static_cast<int>(state.range(0) / 2)});
}

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

void write_or_read(benchmark::State& state, bool is_reading) {
  const std::string path =
      std::filesystem::temp_directory_path() / ("spillcast-benchmark-" + std::to_string(::getpid()));
  const Trace trace = sample(state);
  write_trace(trace, path);
  for ([[maybe_unused]] const auto iteration : state) {
    if (is_reading) {
      benchmark::DoNotOptimize(read_trace(path));
    } else {
      write_trace(trace, path);
    }
  }
  state.SetBytesProcessed(static_cast<std::int64_t>(std::filesystem::file_size(path)) * state.iterations());
  std::filesystem::remove(path);
}
BENCHMARK_CAPTURE(write_or_read, write, false)->Arg(200'000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(write_or_read, read, true)->Arg(200'000)->Unit(benchmark::kMillisecond);

void index_summary_and_path(benchmark::State& state) {
  const double before = heap_bytes();
  const Trace trace = sample(state);
  const auto spans = static_cast<double>(trace.span_count());
  state.counters["trace_bytes_per_span"] = (heap_bytes() - before) / spans;
  for ([[maybe_unused]] const auto iteration : state) {
    const Timeline timeline(trace);
    state.counters["indexed_bytes_per_span"] = (heap_bytes() - before) / spans;
    benchmark::DoNotOptimize(timeline.summary());
    benchmark::DoNotOptimize(timeline.critical_path());
  }
}
BENCHMARK(index_summary_and_path)->Arg(1'000'000)->Arg(10'000'000)->Unit(benchmark::kMillisecond);

void compare_two(benchmark::State& state) {
  const Trace predicted = sample(state);
  const Trace measured = sample(state, 4);
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(compare(predicted, measured));
}
BENCHMARK(compare_two)->Arg(1'000'000)->Arg(10'000'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace spillcast

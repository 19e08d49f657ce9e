#include "benchmarks/kernels/cuda/bench.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace spillcast::kernels::cuda {
namespace {

/// As fp32, fp16 and bf16 alike, this byte repeated is an ordinary number.
constexpr int filler = 0x3C;

double attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0), "cudaDeviceGetAttribute");
  return value;
}

/// The clock is in kHz, and the bus carries two words a cycle.
double peak_bytes_per_second() {
  return 2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
}

double peak_fp32_flops() {
  const double capability =
      10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
  const double lanes = capability <= 80 ? 64 : 128;
  return 2e3 * attribute(cudaDevAttrClockRate) * attribute(cudaDevAttrMultiProcessorCount) * lanes;
}

/// Twice the cache, and long enough to write that the timed work is queued before it can start.
std::size_t flush_bytes() {
  static const auto bytes = static_cast<std::size_t>(std::max(2 * attribute(cudaDevAttrL2CacheSize), 128e6));
  return bytes;
}

}  // namespace

Bench::Bench(benchmark::State& state) : state_(state), cache_flush_(allocate_device(flush_bytes())) {}

void* Bench::memory(std::int64_t bytes) {
  void* data = operands_.emplace_back(allocate_device(bytes)).get();
  check(cudaMemsetAsync(data, filler, bytes, stream()), "cudaMemsetAsync");
  bytes_ += static_cast<double>(bytes);
  return data;
}

Output Bench::output(std::int64_t rows, std::int64_t columns) {
  return {static_cast<float*>(memory(rows * columns * bytes_of(Precision::fp32))), rows, columns, columns};
}

Input Bench::input(std::int64_t rows, std::int64_t columns) {
  return {output(rows, columns).data, rows, columns, columns};
}

Weights Bench::weights(std::int64_t count, Precision precision) {
  return {memory(count * bytes_of(precision)), precision};
}

std::int32_t* Bench::indices(std::int64_t count, std::int32_t range) {
  std::vector<std::int32_t> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<std::int32_t>(i % range);
  const auto bytes = std::as_bytes(std::span(values));
  void* data = memory(std::ssize(bytes));
  check(cudaMemcpyAsync(data, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream()),
        "cudaMemcpyAsync");
  check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
  return static_cast<std::int32_t*>(data);
}

double Bench::seconds(const std::function<void()>& enqueue) {
  check(cudaMemsetAsync(cache_flush_.get(), 0, flush_bytes(), stream()), "cudaMemsetAsync");
  check(cudaEventRecord(start_.get(), stream()), "cudaEventRecord");
  enqueue();
  check(cudaEventRecord(end_.get(), stream()), "cudaEventRecord");
  check(cudaEventSynchronize(end_.get()), "cudaEventSynchronize");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

double Bench::best_seconds(const std::function<void()>& enqueue) {
  return std::min({seconds(enqueue), seconds(enqueue), seconds(enqueue), seconds(enqueue)});
}

double Bench::product_flops(Precision precision) {
  constexpr std::int64_t side = 4096;
  Bench square(state_);
  const Matmul product{
      square.input(side, side), square.weights(side * side, precision), {}, false, square.output(side, side)};
  return 2.0 * side * side * side / square.best_seconds([&] { square.launcher_.run(product); });
}

void Bench::measure(const std::function<void()>& enqueue, double least_seconds) {
  // The first launch loads the kernel.
  seconds(enqueue);
  double total = 0;
  for ([[maybe_unused]] const auto iteration : state_) {
    const double taken = seconds(enqueue);
    state_.SetIterationTime(taken);
    total += taken;
  }
  state_.counters["roofline"] = least_seconds * static_cast<double>(state_.iterations()) / total;
}

void Bench::measure(const Kernel& kernel, double flops, double peak_flops) {
  const double arithmetic = flops / (peak_flops > 0 ? peak_flops : peak_fp32_flops());
  measure([&] { launcher_.run(kernel); }, std::max(bytes_ / peak_bytes_per_second(), arithmetic));
}

bool add_benchmark(const char* name, const std::vector<std::int64_t>& token_counts,
                   void (*body)(Bench& bench, std::int64_t tokens)) {
  const auto run = [body](benchmark::State& state) {
    int devices = 0;
    if (!succeeded(cudaGetDeviceCount(&devices)) || devices == 0)
      return state.SkipWithError("skipped: there is no GPU");
    try {
      Bench bench(state);
      body(bench, state.range(0));
    } catch (const Error& error) {
      state.SkipWithError(error.what());
    }
  };
  // A fixed count, since the untimed flushes take far longer than a small kernel.
  auto* added =
      benchmark::RegisterBenchmark(name, run)->UseManualTime()->Iterations(30)->Unit(benchmark::kMicrosecond);
  for (const std::int64_t tokens : token_counts) added->Arg(tokens);
  return true;
}

}  // namespace spillcast::kernels::cuda

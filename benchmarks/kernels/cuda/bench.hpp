#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <vector>

#include "kernels/cuda/launcher.hpp"
#include "kernels/cuda/owners.hpp"

namespace spillcast::kernels::cuda {

/// A stream, a launcher and operands for one benchmark. It counts the operands' bytes, which a kernel must
/// move at least once.
class Bench {
 public:
  explicit Bench(benchmark::State& state);

  Input input(std::int64_t rows, std::int64_t columns);
  Output output(std::int64_t rows, std::int64_t columns);
  Weights weights(std::int64_t count, Precision precision = Precision::fp16);
  /// 0, 1, ... up to `range`, and round again.
  std::int32_t* indices(std::int64_t count, std::int32_t range);
  void* memory(std::int64_t bytes);
  /// For operands that the kernel reads only in part.
  void discount(std::int64_t bytes) { bytes_ -= static_cast<double>(bytes); }
  cudaStream_t stream() const { return stream_.get(); }

  /// Reports `roofline`: the longer of the times that the card's memory and its arithmetic need, as a share
  /// of the time taken. The peak is the fp32 units' unless one is given.
  void measure(const Kernel& kernel, double flops = 0, double peak_flops = 0);
  void measure(const std::function<void()>& enqueue, double least_seconds);
  /// The fastest of a few runs.
  double best_seconds(const std::function<void()>& enqueue);
  /// What a large square product reaches, which stands for the tensor cores' peak.
  double product_flops(Precision precision);

 private:
  double seconds(const std::function<void()>& enqueue);

  benchmark::State& state_;
  Stream stream_ = make_stream();
  Event start_ = make_event(Timing::on);
  Event end_ = make_event(Timing::on);
  DeviceMemory workspace_ = allocate_device(workspace_bytes);
  DeviceMemory cache_flush_;
  Blas blas_ = make_blas();
  Launcher launcher_{stream_.get(), blas_.get(), {workspace_.get(), workspace_bytes}};
  std::vector<DeviceMemory> operands_;
  double bytes_ = 0;
};

/// Runs `body` once for each token count. Without a GPU the benchmark says that it skips.
bool add_benchmark(const char* name, const std::vector<std::int64_t>& token_counts,
                   void (*body)(Bench& bench, std::int64_t tokens));

}  // namespace spillcast::kernels::cuda

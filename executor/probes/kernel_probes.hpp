#pragma once

#include "executor/probes/bench.hpp"
#include "sim/machine/measured_kernels.hpp"

namespace spillcast {

/// Kernels of known shapes over one buffer of a device. Weights and caches come from a pool far larger than
/// a processor's caches, each time from a new place, since a real pass finds them cold.
class KernelProbes {
 public:
  static constexpr Bytes buffer_bytes = 448 * mib;

  KernelProbes(Device& device, BufferId buffer, StreamKind reader);

  struct Probe {
    KernelPoint point;
    Bench::Tasks tasks;
    /// How long it is repeated for in each round.
    double seconds = 0.012;
  };
  Probe matmul(const DataType& type, bool transposed, std::int64_t m, std::int64_t n, std::int64_t k);

  /// Times every probe several times over, spread out so that a passing disturbance spoils only one round.
  /// It starts no round that would end after the device's clock reaches `seconds`, bar the first. If that is
  /// only a few, it leaves out the kernels of CNNs.
  MeasuredKernels measure(Bench& bench, StreamId stream, double seconds, Status& status);

 private:
  static constexpr int most_samples = 8;

  Probe attention(const DataType& cache, bool grouped, std::int64_t tokens, std::int64_t past);
  Probe elementwise(OperationKind kind, Activation activation, std::int64_t rows, std::int64_t columns);
  void add_large(std::vector<Probe>& probes);
  void add_networks(std::vector<Probe>& probes);
  void add_convolutions(std::vector<Probe>& probes, std::int64_t samples, double seconds);
  void add_passes(std::vector<Probe>& probes, std::int64_t samples, double seconds);
  std::vector<Probe> all();
  kernels::Input cold_input(std::int64_t rows, std::int64_t columns);
  std::byte* cold(Bytes bytes);
  kernels::Input input(std::int64_t rows, std::int64_t columns, int which = 0) const;
  /// The first may run on into the second.
  kernels::Output output(std::int64_t rows, std::int64_t columns, int which = 0) const;

  Device& device_;
  bool on_gpu_;
  std::byte* base_;
  const float* frequencies_;
  const std::int32_t* labels_;
  Bytes cursor_ = 0;
};

}  // namespace spillcast

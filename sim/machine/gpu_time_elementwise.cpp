#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast {
namespace {

/// A reduction gives each row a block of threads, and a GPU runs about this many at once.
constexpr double concurrent_rows = 256;

}  // namespace

KernelTime kernel_time(const Gpu& gpu, const ElementwiseShape& shape, const KernelConstants& constants) {
  const GpuLimits limits(gpu, constants);
  const double rows = std::max(1.0, static_cast<double>(shape.rows));
  const auto columns = static_cast<double>(shape.columns);
  const double warm_bytes = constants.warm_l2_share * static_cast<double>(gpu.l2_bytes);
  double dram_bytes = shape.bytes * shape.bytes / (shape.bytes + warm_bytes);
  double clocks = rows / gpu.sms * columns * constants.value_clocks;
  const double floor = constants.floor_seconds;
  if (shape.reduces) {
    const double in_flight = std::min(rows, concurrent_rows) * shape.bytes / rows;
    dram_bytes *= 1 + constants.reread_share * limits.l2_miss_share(in_flight);
    clocks = std::max(1.0, rows / gpu.sms) * columns * constants.reduced_value_clocks;
  }
  KernelDemand demand = limits.demand(dram_bytes, 0, limits.fp32());
  // The measurements leave out kernels that beat DRAM, so they show nothing faster.
  demand.dram_seconds = std::max(demand.dram_seconds, shape.bytes / gpu.memory_bytes_per_s - floor);
  return limits.time_of(demand, clocks * limits.seconds_per_clock(), floor);
}

}  // namespace spillcast

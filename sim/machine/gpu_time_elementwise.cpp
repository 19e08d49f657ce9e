#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast {

KernelTime kernel_time(const Gpu& gpu, const ElementwiseShape& shape, const KernelConstants& constants) {
  const GpuLimits limits(gpu, constants);
  const double rows = std::max<double>(1, shape.rows);
  KernelWork work{.floor_seconds = constants.floor_seconds, .dram_bytes = shape.bytes};
  double clocks = rows * shape.columns * constants.value_clocks / gpu.sms;
  if (shape.reduces) {
    clocks = std::max(1.0, rows / gpu.sms) *
             (shape.columns * constants.reduced_value_clocks + constants.reduction_clocks);
    const double in_flight = std::min<double>(rows, 4 * gpu.sms) * shape.bytes / rows;
    work.dram_bytes *= 1 + constants.reread_share * in_flight / (in_flight + gpu.l2_bytes);
  }
  work.sm_seconds = clocks / gpu.boost_clock_hz;
  return limits.time_of(work, limits.fp32());
}

}  // namespace spillcast

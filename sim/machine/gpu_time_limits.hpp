#pragma once

#include <algorithm>

#include "sim/machine/gpu_time.hpp"
#include "sim/machine/gpu_time_constants.hpp"

namespace spillcast {

/// The units that do a kernel's multiplications.
struct Arithmetic {
  double flops_per_s = 0;
  /// At the boost clock, in a 7 nm process.
  double joules_per_flop = 0;
  bool tensor_cores = false;
};

/// What a kernel asks of the GPU.
struct KernelWork {
  double floor_seconds = 0;
  /// On the busiest SM, at the boost clock.
  double sm_seconds = 0;
  double dram_bytes = 0;
  double flops = 0;
};

/// The limits that every kind of kernel meets: arithmetic units, DRAM and power.
class GpuLimits {
 public:
  GpuLimits(const Gpu& gpu, const KernelConstants& constants) : gpu_(gpu), constants_(constants) {}

  Arithmetic fp32() const;
  /// A card without bf16 runs it as fp16, to which engines convert it there.
  Arithmetic sixteen_bit() const;
  Arithmetic fp8() const;
  Arithmetic int8() const;
  bool has_fp8() const;

  double dram_seconds(double bytes) const;

  /// The time of two activities that run together, and hide each other best when one is much the longer.
  /// It rises with each of them.
  double overlapped(double a, double b) const {
    const double longer = std::max(a, b);
    const double shorter = std::min(a, b);
    return longer > 0 ? longer + constants_.unhidden_share * shorter * shorter / longer : 0;
  }

  KernelTime time_of(const KernelWork& work, const Arithmetic& arithmetic) const;

 private:
  double throttled_seconds(const KernelWork& work, const Arithmetic& arithmetic) const;

  const Gpu& gpu_;
  const KernelConstants& constants_;
};

}  // namespace spillcast

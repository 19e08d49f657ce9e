#pragma once

#include <algorithm>

#include "sim/machine/gpu_time.hpp"
#include "sim/machine/gpu_time_constants.hpp"

namespace spillcast {

/// The units that do a kernel's multiplications.
struct Arithmetic {
  double flops_per_s = 0;
  /// In a 7 nm process.
  double joules_per_flop = 0;
  bool tensor_cores = false;
};

/// What a kernel asks of the whole GPU, however it is tiled.
struct KernelDemand {
  double dram_bytes = 0;
  double flops = 0;
  double dram_seconds = 0;
  /// The least time in which the power limit supplies its energy.
  double throttled_seconds = 0;
};

/// The limits that every kind of kernel meets: arithmetic units, L2, DRAM and power.
class GpuLimits {
 public:
  GpuLimits(const Gpu& gpu, const KernelConstants& constants);

  Arithmetic fp32() const;
  /// fp32, on a card that lacks it.
  Arithmetic tf32() const;
  /// A card without bf16 runs it as fp16, to which engines convert it there.
  Arithmetic sixteen_bit() const;
  Arithmetic fp8() const;
  Arithmetic int8() const;
  bool has_fp8() const;
  /// Before Volta, whose SMs were the first to load through a fast L1.
  bool is_early() const;

  double seconds_per_clock() const { return seconds_per_clock_; }
  /// The time of `clocks` in which an SM's threads would wait, part of which an asynchronous SM hides.
  double stall_seconds(double clocks) const { return clocks * stall_share_ * seconds_per_clock_; }
  /// One SM's time to load a byte from L2.
  double load_seconds_per_byte() const { return stall_seconds(1 / constants_.sm_bytes_per_clock); }
  /// The share of a working set that no longer fits in L2 when it is needed again.
  double l2_miss_share(double bytes) const { return bytes / (bytes + static_cast<double>(gpu_.l2_bytes)); }

  /// The time of two activities that run together, and hide each other best when one is much the longer.
  /// It rises with each of them.
  double overlapped(double a, double b) const {
    const double longer = std::max(a, b);
    const double shorter = std::min(a, b);
    return longer > 0 ? longer + constants_.unhidden_share * stall_share_ * shorter * shorter / longer : 0;
  }

  KernelDemand demand(double dram_bytes, double flops, const Arithmetic& arithmetic) const;
  /// `sm_seconds` is the busiest SM's time at the boost clock.
  double busy_seconds(const KernelDemand& demand, double sm_seconds) const {
    return overlapped(demand.dram_seconds, std::max(sm_seconds, demand.throttled_seconds));
  }
  KernelTime time_of(const KernelDemand& demand, double sm_seconds, double floor_seconds) const;

 private:
  double dram_seconds(double bytes) const;

  const Gpu& gpu_;
  const KernelConstants& constants_;
  double seconds_per_clock_;
  double stall_share_;
};

}  // namespace spillcast

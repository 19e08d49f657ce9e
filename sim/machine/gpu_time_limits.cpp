#include "sim/machine/gpu_time_limits.hpp"

#include <cmath>

namespace spillcast {
namespace {

// The first compute capability of each generation.
constexpr int pascal = 60;
constexpr int volta = 70;
constexpr int ampere = 80;
constexpr int ampere_graphics = 86;
constexpr int ada = 89;

/// The foundry's name for the process. A generation yet to come counts as the newest.
double process_nanometres(int compute_capability) {
  if (compute_capability < pascal) return 28;
  if (compute_capability < volta) return 16;
  if (compute_capability < ampere) return 12;
  if (compute_capability < ampere_graphics) return 7;
  return compute_capability < ada ? 8 : 4;
}

}  // namespace

const KernelConstants& fitted_kernel_constants() {
  static constexpr KernelConstants fitted;
  return fitted;
}

Arithmetic GpuLimits::fp32() const {
  const int generation = gpu_.compute_capability;
  const bool wide = generation != pascal && (generation < volta || generation >= ampere_graphics);
  return {gpu_.fp32_flops * (wide ? constants_.wide_fp32_share : constants_.fp32_share),
          constants_.fp32_joules_per_flop, false};
}

Arithmetic GpuLimits::sixteen_bit() const {
  if (gpu_.compute_capability < volta || gpu_.fp16_flops <= gpu_.fp32_flops) return fp32();
  // Only a GeForce accumulates faster in fp16 than in fp32.
  const double peak =
      std::clamp(gpu_.fp16_acc16_flops, gpu_.fp16_flops, constants_.geforce_boost * gpu_.fp16_flops);
  return {peak * constants_.tensor_share, constants_.tensor_joules_per_flop, true};
}

bool GpuLimits::has_fp8() const {
  return gpu_.compute_capability >= ada && sixteen_bit().tensor_cores;
}

// Not `int8_ops`: fp8 accumulates in fp32, which halves a GeForce's rate, and some cards have little int8.
Arithmetic GpuLimits::fp8() const {
  const Arithmetic wider = sixteen_bit();
  return {2 * wider.flops_per_s, wider.joules_per_flop / 2, true};
}

Arithmetic GpuLimits::int8() const {
  const Arithmetic wider = sixteen_bit();
  const double gain = std::max(1.0, gpu_.int8_ops / gpu_.fp16_flops);
  return {gain * wider.flops_per_s, wider.joules_per_flop / (gain > 1 ? 2 : 1), wider.tensor_cores};
}

double GpuLimits::dram_seconds(double bytes) const {
  double share = constants_.dram_share;
  if (gpu_.inline_ecc) share *= constants_.inline_ecc_share;
  if (gpu_.compute_capability < volta) share *= constants_.early_dram_share;
  const double streaming = bytes / (share * gpu_.memory_bytes_per_s);
  // A transfer that never fills the queue loses less than the whole ramp.
  return streaming + constants_.ramp_seconds * streaming / (streaming + constants_.ramp_seconds);
}

double GpuLimits::throttled_seconds(const KernelWork& work, const Arithmetic& arithmetic) const {
  if (work.flops <= 0) return 0;
  const double process =
      std::pow(process_nanometres(gpu_.compute_capability) / 7, constants_.process_exponent);
  const double joules =
      work.flops * arithmetic.joules_per_flop * process + work.dram_bytes * constants_.dram_joules_per_byte;
  const double unthrottled = work.sm_seconds;
  return unthrottled * std::pow(joules / (gpu_.tdp_watts * unthrottled), constants_.throttle_exponent);
}

KernelTime GpuLimits::time_of(const KernelWork& work, const Arithmetic& arithmetic) const {
  const double memory = dram_seconds(work.dram_bytes);
  const double compute = std::max(work.sm_seconds, throttled_seconds(work, arithmetic));
  const double busy = overlapped(memory, compute);
  // The time goes to whichever limit sets it, and is shared where they are close.
  const double memory_share = busy > 0 ? memory * memory / (memory * memory + compute * compute) : 0;
  return {.seconds = work.floor_seconds + busy,
          .floor_seconds = work.floor_seconds,
          .memory_seconds = memory_share * busy,
          .bytes = work.dram_bytes,
          .flops = work.flops};
}

}  // namespace spillcast

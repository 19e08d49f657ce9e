#include "sim/machine/gpu_time_limits.hpp"

#include <cmath>

namespace spillcast {
namespace {

/// The share of its bandwidth that LPDDR gives the GPU of a system on a chip. Assumed: none was timed.
constexpr double lpddr_share = 0.85;

/// The SMs' clock falls to a quarter of the boost clock at the lowest.
constexpr double deepest_throttle = 4;

/// The foundry's name for the process. A generation yet to come counts as the newest.
double process_nanometres(int compute_capability) {
  if (compute_capability < generation::pascal) return 28;
  // Volta's and Turing's "12 nm" is the same process, tuned.
  if (compute_capability < generation::ampere) return 16;
  if (compute_capability < generation::ampere_graphics) return 7;
  return compute_capability < generation::ada ? 8 : 4;
}

/// Hopper and its data-centre heirs. Among later ones, their larger tensor cores tell them from graphics
/// chips.
bool is_asynchronous(const Gpu& gpu) {
  constexpr double most_synchronous_flops_per_clock = 2500;  // an A100's SM does 2,048
  if (gpu.compute_capability < generation::blackwell_graphics)
    return gpu.compute_capability >= generation::hopper;
  return gpu.fp16_flops > most_synchronous_flops_per_clock * gpu.sms * gpu.boost_clock_hz;
}

/// The data-centre chip of each generation has the round compute capability.
bool has_hbm(const Gpu& gpu) {
  const int capability = gpu.compute_capability;
  return capability == generation::pascal || capability == generation::volta ||
         capability == generation::ampere || is_asynchronous(gpu);
}

}  // namespace

const KernelConstants& fitted_kernel_constants() {
  static constexpr KernelConstants fitted;
  return fitted;
}

GpuLimits::GpuLimits(const Gpu& gpu, const KernelConstants& constants)
    : gpu_(gpu),
      constants_(constants),
      seconds_per_clock_(1 / gpu.boost_clock_hz),
      stall_share_(is_asynchronous(gpu) ? constants.asynchronous_stall_share : 1) {}

bool GpuLimits::is_early() const {
  return gpu_.compute_capability < generation::volta;
}

Arithmetic GpuLimits::fp32() const {
  const bool wide = gpu_.compute_capability != generation::pascal &&
                    (is_early() || gpu_.compute_capability >= generation::ampere_graphics);
  return {gpu_.fp32_flops * (wide ? constants_.wide_fp32_share : constants_.fp32_share),
          constants_.fp32_joules_per_flop, false};
}

Arithmetic GpuLimits::sixteen_bit() const {
  if (is_early() || gpu_.fp16_flops <= gpu_.fp32_flops) return fp32();
  // Only a GeForce accumulates faster in fp16 than in fp32, so only there does the second term win.
  const double rate =
      std::max(constants_.tensor_share * gpu_.fp16_flops,
               constants_.geforce_tensor_share * std::min(gpu_.fp16_flops, gpu_.fp16_acc16_flops / 2));
  const double energy_share = is_asynchronous(gpu_) ? constants_.asynchronous_energy_share : 1;
  return {rate, energy_share * constants_.tensor_joules_per_flop, true};
}

Arithmetic GpuLimits::tf32() const {
  if (gpu_.tf32_flops <= 0) return fp32();
  const Arithmetic narrower = sixteen_bit();
  return {narrower.flops_per_s * gpu_.tf32_flops / gpu_.fp16_flops, 2 * narrower.joules_per_flop, true};
}

bool GpuLimits::has_fp8() const {
  return gpu_.compute_capability >= generation::ada && sixteen_bit().tensor_cores;
}

// Not `int8_ops`: fp8 accumulates in fp32, which halves a GeForce's rate, and some cards have little int8.
Arithmetic GpuLimits::fp8() const {
  const Arithmetic wider = sixteen_bit();
  return {2 * wider.flops_per_s, wider.joules_per_flop / 2, true};
}

Arithmetic GpuLimits::int8() const {
  const Arithmetic wider = sixteen_bit();
  const double rate =
      gpu_.int8_ops * (wider.tensor_cores ? constants_.tensor_share : constants_.wide_fp32_share);
  return {std::max(rate, wider.flops_per_s), wider.joules_per_flop / (gpu_.int8_ops > 0 ? 2 : 1),
          wider.tensor_cores};
}

double GpuLimits::dram_seconds(double bytes) const {
  double share = has_hbm(gpu_) ? constants_.hbm_dram_share : constants_.dram_share;
  if (gpu_.inline_ecc) share = constants_.inline_ecc_dram_share;
  if (std::string_view(gpu_.pcie) == "unified") share = std::min(share, lpddr_share);
  if (is_early()) share = std::min(share, constants_.early_dram_share);
  const double streaming = bytes / (share * gpu_.memory_bytes_per_s);
  const double ramp = constants_.ramp_clocks * seconds_per_clock_;
  // A transfer that never fills the queue loses less than the whole ramp.
  return streaming + ramp * streaming / (streaming + ramp);
}

KernelDemand GpuLimits::demand(double dram_bytes, double flops, const Arithmetic& arithmetic) const {
  const double process =
      std::pow(process_nanometres(gpu_.compute_capability) / 7, constants_.process_exponent);
  const double joules =
      flops * arithmetic.joules_per_flop * process + dram_bytes * constants_.dram_joules_per_byte;
  // Throttling slows the SMs' clock and not the memory's, so it costs nothing while the SMs mostly wait.
  const double throttled =
      std::min(joules / gpu_.tdp_watts, deepest_throttle * flops / arithmetic.flops_per_s);
  return {dram_bytes, flops, dram_seconds(dram_bytes), throttled};
}

KernelTime GpuLimits::time_of(const KernelDemand& demand, double sm_seconds, double floor_seconds) const {
  const double busy = busy_seconds(demand, sm_seconds);
  const double memory = demand.dram_seconds;
  const double compute = std::max(sm_seconds, demand.throttled_seconds);
  // The time goes to whichever limit sets it, and is shared where they are close.
  const double memory_share = busy > 0 ? memory * memory / (memory * memory + compute * compute) : 0;
  return {.seconds = floor_seconds + busy,
          .floor_seconds = floor_seconds,
          .memory_seconds = memory_share * busy,
          .bytes = demand.dram_bytes,
          .flops = demand.flops};
}

}  // namespace spillcast

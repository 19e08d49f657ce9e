#include "sim/machine/gpu_time_gemm.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast {
namespace {

/// A block of the result that one SM computes.
struct Tile {
  double tokens;
  double features;
};

// Shapes of the kind that cuBLAS and CUTLASS choose among. The first of each is a matrix-vector kernel.
constexpr std::array<Tile, 9> tensor_tiles = {
    {{8, 16}, {16, 64}, {32, 64}, {64, 64}, {64, 128}, {128, 64}, {128, 128}, {128, 192}, {128, 256}}};
constexpr std::array<Tile, 6> scalar_tiles = {{{1, 16}, {8, 32}, {32, 32}, {32, 128}, {64, 128}, {128, 128}}};

// Before Volta, libraries have nothing between the matrix-vector kernel and a tile of 32 tokens.
constexpr std::array<Tile, 4> early_tiles = {{{1, 16}, {32, 128}, {64, 128}, {128, 128}}};
constexpr double most_vector_tokens = 4;

/// Shorter pieces of k than this are not worth a block of their own.
constexpr double shortest_split = 256;
constexpr double accumulator_bytes = 4;
constexpr double sector_bytes = 32;

/// One way to spread the product over the SMs.
struct Tiling {
  double sm_seconds = 0;
  /// The kernel that sums the pieces, if k is split.
  double sum_seconds = 0;
};

class Gemm {
 public:
  Gemm(const Gpu& gpu, const GemmShape& shape, const GemmMode& mode, const KernelConstants& constants)
      : gpu_(gpu), shape_(shape), constants_(constants), limits_(gpu, constants) {
    choose_arithmetic(mode.tf32);
    arithmetic_.flops_per_s *= mode.share;
    arithmetic_.joules_per_flop /= mode.share;
    demand_ = limits_.demand(mode.dram_bytes ? *mode.dram_bytes : dram_bytes(),
                             2 * shape.batch * shape.m * n_ * k_, arithmetic_);
  }

  KernelTime time() const {
    const Tiling tiling = fastest_tiling();
    const double helpers = tiling.sum_seconds + (shape_.weight_bits < 16 ? constants_.quantise_seconds : 0);
    KernelTime time = limits_.time_of(demand_, tiling.sm_seconds, constants_.floor_seconds + helpers);
    if (quantises_activations_) add_quantising(time);
    return time;
  }

 private:
  void choose_arithmetic(bool tf32) {
    if (shape_.weight_bits > 16) {
      arithmetic_ = tf32 ? limits_.tf32() : limits_.fp32();
    } else if (shape_.weights == Encoding::fp8 && limits_.has_fp8()) {
      arithmetic_ = limits_.fp8();
      quantises_activations_ = shape_.activation_bits > 8;
      input_bytes_ = 1;
    } else if (shape_.weight_bits < 16) {
      arithmetic_ = shape_.activation_bits <= 8 ? limits_.int8() : limits_.sixteen_bit();
      const double instructions_per_s = gpu_.fp32_flops / 2 / gpu_.sms;
      unpack_seconds_ = unpack_instructions() / instructions_per_s;
    } else {
      arithmetic_ = limits_.sixteen_bit();
    }
  }

  /// For one weight: a mask, a subtraction and a scaling, done on pairs where there is 16-bit arithmetic.
  /// A table's look-up is taken to double them.
  double unpack_instructions() const {
    return (arithmetic_.tensor_cores ? 1.5 : 3) * (shape_.weights == Encoding::codebook ? 2 : 1);
  }

  /// Every operand once, and again for each wave that needs it after it has left L2.
  double dram_bytes() const {
    const double weights = n_ * k_ * weight_bytes_;
    const double inputs = shape_.m * k_ * input_bytes_;
    const double outputs = shape_.m * n_ * std::max(shape_.activation_bits, 16.0) / 8;
    const double side = constants_.patch_side * std::sqrt(gpu_.sms);
    const double rereads =
        weights * std::max(0.0, shape_.m / side - 1) + inputs * std::max(0.0, n_ / side - 1);
    double reads = weights + inputs + limits_.l2_miss_share(std::min(weights, inputs)) * rereads;
    const double sectors = k_ * input_bytes_ / sector_bytes;
    if (sectors != std::floor(sectors)) {
      const double straddle =
          limits_.is_early() ? constants_.early_straddle_share : constants_.straddle_share;
      reads *= 1 + straddle * limits_.l2_miss_share(weights + inputs);
    }
    return shape_.batch * (reads + outputs);
  }

  std::span<const Tile> tiles() const {
    if (arithmetic_.tensor_cores) return tensor_tiles;
    if (limits_.is_early() && shape_.weight_bits >= 16) return early_tiles;
    return scalar_tiles;
  }

  /// One SM's time for one step along k.
  double step_seconds(const Tile& tile) const {
    const double multiply = 2 * tile.tokens * tile.features * (gpu_.sms / arithmetic_.flops_per_s);
    const double bytes = std::min(tile.tokens, shape_.m) * input_bytes_ + tile.features * weight_bytes_;
    return limits_.overlapped(multiply, std::max(bytes * load_seconds_, tile.features * unpack_seconds_));
  }

  Tiling fastest_tiling() const {
    Tiling fastest;
    double least = std::numeric_limits<double>::infinity();
    const auto consider = [&](const Tiling& tiling) {
      const double seconds = limits_.busy_seconds(demand_, tiling.sm_seconds) + tiling.sum_seconds;
      if (seconds < least) fastest = tiling;
      least = std::min(least, seconds);
    };
    const double sms = gpu_.sms;
    const double partial_sum_seconds =
        2 * shape_.batch * shape_.m * n_ * accumulator_bytes * load_seconds_ / sms;
    for (const Tile& tile : tiles()) {
      if (tile.tokens == 1 && shape_.m > most_vector_tokens) continue;
      const double blocks = shape_.batch * std::ceil(shape_.m / tile.tokens) * std::ceil(n_ / tile.features);
      const double main_loop = k_ * step_seconds(tile);
      const double ends = limits_.stall_seconds(constants_.tile_clocks * (tile.tokens + tile.features) / 256);
      consider({std::ceil(blocks / sms) * (main_loop + ends), 0});

      const double splits = std::floor(std::min(std::max(2.0, sms / blocks), k_ / shortest_split));
      if (splits < 2) continue;
      consider({std::ceil(blocks * splits / sms) * (main_loop / splits + ends),
                limits_.stall_seconds(constants_.split_sum_clocks) + splits * partial_sum_seconds});
    }
    return fastest;
  }

  void add_quantising(KernelTime& time) const {
    const double values = shape_.batch * shape_.m * k_;
    const KernelDemand pass = limits_.demand(values * (shape_.activation_bits / 8 + 1), 0, arithmetic_);
    const double clocks = values * constants_.quantise_clocks_per_value / gpu_.sms;
    const KernelTime extra = limits_.time_of(pass, clocks * limits_.seconds_per_clock(), 0);
    time.seconds += extra.seconds;
    time.memory_seconds += extra.memory_seconds;
    time.bytes += extra.bytes;
  }

  const Gpu& gpu_;
  const GemmShape& shape_;
  const KernelConstants& constants_;
  GpuLimits limits_;
  double n_ = static_cast<double>(shape_.n);
  double k_ = static_cast<double>(shape_.k);
  double weight_bytes_ = shape_.weight_bits / 8;
  double input_bytes_ = shape_.activation_bits / 8;
  double load_seconds_ = limits_.load_seconds_per_byte();
  /// One SM's time to dequantise a weight, which it does again in every tile.
  double unpack_seconds_ = 0;
  bool quantises_activations_ = false;
  Arithmetic arithmetic_;
  KernelDemand demand_;
};

}  // namespace

KernelTime kernel_time(const Gpu& gpu, const GemmShape& shape, const KernelConstants& constants) {
  return kernel_time(gpu, shape, GemmMode{}, constants);
}

KernelTime kernel_time(const Gpu& gpu, const GemmShape& shape, const GemmMode& mode,
                       const KernelConstants& constants) {
  if (shape.batch <= 0 || shape.m <= 0 || shape.n <= 0 || shape.k <= 0) return {};
  return Gemm(gpu, shape, mode, constants).time();
}

}  // namespace spillcast

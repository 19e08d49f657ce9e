#include <array>
#include <cmath>
#include <limits>

#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast {
namespace {

/// A block of the result that one SM computes.
struct Tile {
  double tokens;
  double features;
};

// The shapes that cuBLAS and CUTLASS choose among. The first is a matrix-vector kernel.
constexpr std::array<Tile, 8> tensor_tiles = {
    {{8, 32}, {16, 128}, {32, 64}, {64, 64}, {64, 128}, {128, 64}, {128, 128}, {128, 256}}};
constexpr std::array<Tile, 6> scalar_tiles = {{{1, 32}, {8, 32}, {32, 32}, {32, 128}, {64, 128}, {128, 128}}};

/// Shorter pieces of k than this are not worth a block of their own.
constexpr double shortest_split = 256;
constexpr double accumulator_bytes = 4;

class Gemm {
 public:
  Gemm(const Gpu& gpu, const GemmShape& shape, const KernelConstants& constants)
      : gpu_(gpu), shape_(shape), constants_(constants), limits_(gpu, constants) {
    choose_arithmetic();
  }

  KernelTime time() const {
    KernelWork work{.dram_bytes = dram_bytes(), .flops = 2 * shape_.batch * shape_.m * n_ * k_};
    const double memory_seconds = limits_.dram_seconds(work.dram_bytes);
    double best = std::numeric_limits<double>::infinity();
    const auto consider = [&](double sm_seconds, double helper_seconds) {
      const double seconds = limits_.overlapped(memory_seconds, sm_seconds) + helper_seconds;
      if (seconds >= best) return;
      best = seconds;
      work.sm_seconds = sm_seconds;
      work.floor_seconds = constants_.floor_seconds + helper_seconds;
    };
    if (arithmetic_.tensor_cores) {
      for (const Tile& tile : tensor_tiles) try_tile(tile, consider);
    } else {
      for (const Tile& tile : scalar_tiles) try_tile(tile, consider);
    }
    KernelTime time = limits_.time_of(work, arithmetic_);
    if (shape_.weight_bits < 16) {
      time.seconds += constants_.helper_kernel_seconds;
      time.floor_seconds += constants_.helper_kernel_seconds;
    }
    if (quantises_activations_) {
      const double bytes = shape_.batch * shape_.m * k_ * (shape_.activation_bits / 8 + 1);
      const double seconds = limits_.dram_seconds(bytes);
      time.seconds += seconds;
      time.memory_seconds += seconds;
      time.bytes += bytes;
    }
    return time;
  }

 private:
  void choose_arithmetic() {
    if (shape_.weight_bits > 16) {
      arithmetic_ = limits_.fp32();
    } else if (shape_.weights == Encoding::fp8 && limits_.has_fp8()) {
      arithmetic_ = limits_.fp8();
      quantises_activations_ = shape_.activation_bits > 8;
      input_bytes_ = 1;
    } else {
      arithmetic_ = shape_.activation_bits <= 8 ? limits_.int8() : limits_.sixteen_bit();
      if (shape_.weight_bits < 16)
        unpack_seconds_ = constants_.dequantise_instructions * 2 * gpu_.sms / gpu_.fp32_flops;
    }
  }

  double dram_bytes() const {
    const double weights = n_ * k_ * weight_bytes_;
    const double inputs = shape_.m * k_ * input_bytes_;
    const double outputs = shape_.m * n_ * std::max(shape_.activation_bits, 16.0) / 8;
    const double side = (gpu_.compute_capability < 70 ? constants_.early_patch_side : constants_.patch_side) *
                        std::sqrt(gpu_.sms);
    const double rereads =
        weights * std::max(0.0, shape_.m / side - 1) + inputs * std::max(0.0, n_ / side - 1);
    const double smaller = std::min(weights, inputs);
    const double missed = smaller / (smaller + static_cast<double>(gpu_.l2_bytes));
    return shape_.batch * (weights + inputs + outputs + missed * rereads);
  }

  double waves(double blocks) const {
    const double exact = blocks / gpu_.sms;
    return std::max(1.0, exact + constants_.wave_loss * (std::ceil(exact) - exact));
  }

  void try_tile(const Tile& tile, const auto& consider) const {
    const double blocks = shape_.batch * std::ceil(shape_.m / tile.tokens) * std::ceil(n_ / tile.features);
    const double multiply = 2 * tile.tokens * tile.features * gpu_.sms / arithmetic_.flops_per_s +
                            tile.features * unpack_seconds_;
    const double load = (std::min(tile.tokens, shape_.m) * input_bytes_ + tile.features * weight_bytes_) /
                        (constants_.sm_bytes_per_clock * gpu_.boost_clock_hz);
    const double main_loop = k_ * limits_.overlapped(multiply, load);
    const double ends =
        constants_.tile_clocks * std::sqrt(tile.tokens * tile.features) / 128 / gpu_.boost_clock_hz;
    consider(waves(blocks) * (main_loop + ends), 0.0);

    const double splits = std::floor(std::min(std::max(2.0, gpu_.sms / blocks), k_ / shortest_split));
    if (splits < 2) return;
    const double partial_sums = 2 * splits * shape_.batch * shape_.m * n_ * accumulator_bytes;
    consider(waves(blocks * splits) * (main_loop / splits + ends),
             constants_.helper_kernel_seconds +
                 partial_sums / (gpu_.sms * constants_.sm_bytes_per_clock * gpu_.boost_clock_hz));
  }

  const Gpu& gpu_;
  const GemmShape& shape_;
  const KernelConstants& constants_;
  GpuLimits limits_;
  double n_ = static_cast<double>(shape_.n);
  double k_ = static_cast<double>(shape_.k);
  double weight_bytes_ = shape_.weight_bits / 8;
  double input_bytes_ = shape_.activation_bits / 8;
  Arithmetic arithmetic_;
  double unpack_seconds_ = 0;
  bool quantises_activations_ = false;
};

}  // namespace

KernelTime kernel_time(const Gpu& gpu, const GemmShape& shape, const KernelConstants& constants) {
  if (shape.batch <= 0 || shape.m <= 0 || shape.n <= 0 || shape.k <= 0) return {};
  return Gemm(gpu, shape, constants).time();
}

}  // namespace spillcast

#pragma once

#include <optional>

#include "sim/machine/gpu_time.hpp"

namespace spillcast {

/// How a product differs from a plain one of its shape.
struct GemmMode {
  /// fp32 operands are multiplied on tensor cores, where the GPU can.
  bool tf32 = false;
  /// What it moves to and from DRAM, where its matrices are formed on the fly from smaller tensors.
  std::optional<double> dram_bytes;
  /// The share of a plain product's arithmetic that is left by forming them, in a given time and for a given
  /// energy.
  double share = 1;
};

KernelTime kernel_time(const Gpu& gpu, const GemmShape& shape, const GemmMode& mode,
                       const KernelConstants& constants = fitted_kernel_constants());

}  // namespace spillcast

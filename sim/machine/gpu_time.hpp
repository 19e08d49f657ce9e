#pragma once

#include "sim/machine/gpu.hpp"
#include "sim/machine/kernel_shapes.hpp"

namespace spillcast {

struct KernelConstants;

/// Those that scripts/fit_kernels.py wrote into gpu_time_constants.hpp.
const KernelConstants& fitted_kernel_constants();

// Weights and the KV cache are read from DRAM, as in a real step, where all the other layers have passed
// through L2 since their last use. Only the fit passes other constants.

KernelTime kernel_time(const Gpu& gpu, const GemmShape& shape,
                       const KernelConstants& constants = fitted_kernel_constants());
KernelTime kernel_time(const Gpu& gpu, const AttentionShape& shape,
                       const KernelConstants& constants = fitted_kernel_constants());
KernelTime kernel_time(const Gpu& gpu, const ElementwiseShape& shape,
                       const KernelConstants& constants = fitted_kernel_constants());

}  // namespace spillcast

#pragma once

#include "sim/machine/gpu.hpp"
#include "sim/machine/kernel_shapes.hpp"

namespace spillcast {

KernelTime kernel_time(const Gpu& gpu, const GemmShape& shape);
KernelTime kernel_time(const Gpu& gpu, const AttentionShape& shape);
KernelTime kernel_time(const Gpu& gpu, const ElementwiseShape& shape);

}  // namespace spillcast

#pragma once

#include "sim/events/kernel_cost.hpp"

namespace spillcast {

/// An operation as a series of PyTorch's operators, each a kernel that passes over memory.
Kernels eager_kernels(const KernelCall& call);

}  // namespace spillcast

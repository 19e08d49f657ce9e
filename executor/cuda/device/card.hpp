#pragma once

#include "executor/devices/cuda_plugin.hpp"
#include "kernels/cuda/owners.hpp"

namespace spillcast::cuda {

namespace gpu = kernels::cuda;

int attribute(cudaDeviceAttr which);

/// Starts the context. Throws, with the fix, unless the driver and the card can run our kernels.
CudaCard inspect_card();

}  // namespace spillcast::cuda

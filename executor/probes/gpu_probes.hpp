#pragma once

#include "executor/devices/cuda_plugin.hpp"
#include "sim/machine/profile.hpp"

namespace spillcast {

/// Measures the link, managed memory, the driver and the GPU's kernels into `profile`, in about `seconds`.
/// `card.sheet` is the best data sheet known, against which the link is held. Returns warnings.
std::vector<std::string> probe_gpu(const CudaCard& card, double seconds, Profile& profile, Status& status);

/// The same without the kernels' shapes.
std::vector<std::string> probe_transfers(const CudaCard& card, double seconds, Profile& profile,
                                         Status& status);

}  // namespace spillcast

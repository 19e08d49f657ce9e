#pragma once

#include "executor/device.hpp"
#include "executor/storage/weight_files.hpp"

namespace spillcast {

/// By tensor: the address of each piece in a mapping of its file, or of the one run that the pieces form.
/// Empty for a weight that the device wants loaded, and for one that a kernel could not use as it lies.
using MappedWeights = std::vector<std::vector<const std::byte*>>;

MappedWeights map_weights(const Schedule& schedule, Device& device, const WeightFiles& weights);

}  // namespace spillcast

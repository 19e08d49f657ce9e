#pragma once

#include "sim/policies/engines/pytorch.hpp"

namespace spillcast::pytorch {

/// Indexed by tensor: where `device_map` and `max_memory` put each weight.
std::vector<Place> map_devices(const EngineRequest& request, const Field& config);

}  // namespace spillcast::pytorch

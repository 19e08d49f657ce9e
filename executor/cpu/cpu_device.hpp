#pragma once

#include "executor/device.hpp"

namespace spillcast {

/// One arena in RAM, with spilled data on the disk. Throws bad input for a plan that needs a GPU.
std::unique_ptr<Device> open_cpu_device(const DevicePlan& plan, Status& status);

}  // namespace spillcast

#pragma once

#include "executor/device.hpp"
#include "sim/machine/machine.hpp"

namespace spillcast {

DevicePlan device_plan(const Schedule& schedule, int threads);

/// Never falls back to another kind.
std::unique_ptr<Device> open_device(DeviceKind kind, const DevicePlan& plan, Status& status);

}  // namespace spillcast

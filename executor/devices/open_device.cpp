#include "executor/devices/open_device.hpp"

#include "executor/cpu/cpu_device.hpp"

namespace spillcast {

DevicePlan device_plan(const Schedule& schedule, int threads) {
  return {schedule.memories, schedule.buffers, schedule.streams, threads};
}

std::unique_ptr<Device> open_device(DeviceKind kind, const DevicePlan& plan, Status& status) {
  if (kind == DeviceKind::cpu) return open_cpu_device(plan, status);
  throw failure("--device cuda", "this build has no CUDA device", "Use --device cpu.");
}

}  // namespace spillcast

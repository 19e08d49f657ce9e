#include "executor/devices/open_device.hpp"

#include "executor/cpu/cpu_device.hpp"
#include "executor/devices/cuda_plugin.hpp"

namespace spillcast {
namespace {

std::vector<BufferUsers> users_of(const Schedule& schedule) {
  std::vector<BufferUsers> users(schedule.buffers.size());
  for (const Phase& phase : schedule.phases) {
    for (const Step& step : phase.steps) {
      const StreamKind kind = schedule.streams[step.stream].kind;
      for (const std::span<const Range> ranges : {phase.reads(step), phase.writes(step)}) {
        for (const Range& range : ranges) {
          users[range.buffer].gpu_kernels |= kind == StreamKind::gpu;
          users[range.buffer].host |= !on_gpu(kind);
        }
      }
    }
  }
  return users;
}

}  // namespace

DevicePlan device_plan(const Schedule& schedule, int threads) {
  return {schedule.memories,       schedule.buffers, schedule.streams, threads, users_of(schedule), true,
          schedule.graph->trains()};
}

std::unique_ptr<Device> open_device(DeviceKind kind, const DevicePlan& plan, Status& status) {
  return kind == DeviceKind::cpu ? open_cpu_device(plan, status) : cuda_plugin().open(plan, status);
}

}  // namespace spillcast

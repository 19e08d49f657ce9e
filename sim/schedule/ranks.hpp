#pragma once

#include <algorithm>

#include "sim/machine/machine.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

// A schedule holds the work of one rank for each stage of a pipeline. These say where that work runs.

/// Which of the schedule's machines holds one of its GPUs.
inline std::int32_t host_of_gpu(const Execution& execution, std::int32_t device) {
  return execution.gpus_per_host > 0 ? device / execution.gpus_per_host : 0;
}

inline std::int32_t host_of(const Execution& execution, Place place) {
  return place.tier == Tier::gpu ? host_of_gpu(execution, place.device) : place.device;
}

inline std::int32_t host_of(const Execution& execution, const Stream& stream) {
  return on_gpu(stream.kind) ? host_of_gpu(execution, stream.device) : stream.device;
}

/// Which of its machine's cards stands for one of the schedule's GPUs.
inline std::int32_t card_number(const Execution& execution, std::int32_t device) {
  const std::int32_t stage = execution.gpus_per_host > 0 ? device % execution.gpus_per_host : device;
  return execution.first_card + stage * execution.ranks;
}

inline const Accelerator& card_of(const Execution& execution, const Machine& machine, std::int32_t device) {
  return machine.gpus.at(card_number(execution, device));
}

/// Of a GPU's memory or of RAM.
inline const Capacity& capacity_of(const Schedule& schedule, const Machine& machine, const Memory& memory) {
  return memory.tier == Tier::gpu ? card_of(schedule.execution, machine, memory.device).memory : machine.ram;
}

/// How many machines the schedule itself spans.
inline std::int32_t hosts_in(const Schedule& schedule) {
  return schedule.memories.empty() || schedule.memories.back().tier == Tier::gpu
             ? 1
             : schedule.memories.back().device + 1;
}

/// How many GPUs, or machines without one, the schedule itself spans.
inline std::int32_t stages_in(const Schedule& schedule) {
  const std::int32_t hosts = hosts_in(schedule);
  return std::max(hosts, static_cast<std::int32_t>(schedule.memories.size()) - 2 * hosts);
}

/// Who holds a memory: "GPU", "GPU 1", "Each GPU", "GPUs 4 to 7", "Machine 2 GPU 1", "Host" or "Machine 2".
std::string owner_name(const Schedule& schedule, Place place);

}  // namespace spillcast

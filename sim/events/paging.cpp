#include "sim/events/paging.hpp"

#include <algorithm>
#include <cmath>

#include "sim/schedule/footprint.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// The memory in which a buffer's pages come and go.
std::optional<Tier> cache_tier(const Buffer& buffer) {
  if (pages_to_disk(buffer.backing)) return Tier::ram;
  if (buffer.backing == HostMemory::managed) return Tier::gpu;
  return {};
}

/// The bytes of each buffer that the phase's last pass reads, each counted once.
std::vector<double> touched_bytes(const Schedule& schedule, const Phase& phase) {
  std::vector<double> of_tensor(schedule.graph->tensors.size());
  std::vector<double> of_buffer(schedule.buffers.size());
  for (const Step& step : phase.steps) {
    if (step.kind == StepKind::migrate) continue;
    for (const Range& range : phase.reads(step)) {
      if (!cache_tier(schedule.buffers[range.buffer])) continue;
      const Tensor& tensor = schedule.graph->tensors[range.tensor];
      double bytes = bytes_read(schedule, phase, step, range, phase.iterations - 1);
      if (tensor.is_weight())
        bytes = std::min(bytes, static_cast<double>(tensor.bytes) - of_tensor[range.tensor]);
      of_tensor[range.tensor] += bytes;
      of_buffer[range.buffer] += bytes;
    }
  }
  return of_buffer;
}

}  // namespace

bool spills_managed_memory(const Machine& machine) {
  return machine.os == Os::gnu_linux && machine.gpus.front().gpu.compute_capability >= generation::pascal;
}

double hot_exponent(const Graph& graph) {
  const auto routed = std::ranges::find(graph.operations, OperationKind::expert_matmul, &Operation::kind);
  const double evenness = routed == graph.operations.end() ? 0 : routed->attributes.routing_evenness;
  return evenness > 0 ? 1 + 1 / evenness : 1;
}

Paging::Paging(const Schedule& schedule, const Phase& phase)
    : overflow_shares_(schedule.buffers.size()), miss_shares_(schedule.buffers.size()) {
  if (std::ranges::none_of(schedule.buffers,
                           [](const Buffer& buffer) { return cache_tier(buffer).has_value(); })) {
    return;
  }
  const std::vector<double> touched = touched_bytes(schedule, phase);
  const std::vector<Footprint> held = footprints(schedule);
  for (std::size_t memory = 0; memory < held.size(); ++memory) {
    const auto cached_here = [&](std::size_t id) {
      return cache_tier(schedule.buffers[id]) == schedule.memories[memory].tier;
    };
    if (schedule.memories[memory].device > 0) continue;
    double room = 0;
    for (std::size_t other = 0; other < held.size(); ++other) {
      if (schedule.memories[other].tier == schedule.memories[memory].tier)
        room += static_cast<double>(held[other].page_room);
    }
    if (schedule.memories[memory].tier == Tier::ram && schedule.execution.rank_weights == RankWeights::own)
      room /= schedule.execution.ranks;
    double paged = 0;
    for (std::size_t id = 0; id < touched.size(); ++id)
      paged += cached_here(id) ? static_cast<double>(schedule.buffers[id].bytes) : 0;
    const double overflow = paged > room ? 1 - room / paged : 0;
    double experts = 0;
    double experts_touched = 0;
    for (std::size_t id = 0; id < touched.size(); ++id) {
      if (!cached_here(id)) continue;
      if (schedule.buffers[id].role == Role::expert) {
        experts += static_cast<double>(schedule.buffers[id].bytes);
        experts_touched += touched[id];
      } else {
        room -= touched[id];
      }
    }
    for (std::size_t id = 0; id < touched.size(); ++id) {
      if (!cached_here(id)) continue;
      overflow_shares_[id] = overflow;
      if (experts_touched > room) {
        miss_shares_[id] = 1;
      } else if (schedule.buffers[id].role == Role::expert) {
        miss_shares_[id] = std::pow(std::max(0.0, 1 - room / experts), hot_exponent(*schedule.graph));
      }
    }
  }
}

}  // namespace spillcast

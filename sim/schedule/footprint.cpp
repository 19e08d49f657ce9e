#include "sim/schedule/footprint.hpp"

#include <algorithm>
#include <numeric>

namespace spillcast {
namespace {

void add(Footprint& footprint, Role role, Bytes bytes) {
  Bytes& held = footprint.roles[static_cast<std::size_t>(role)];
  held = checked_sum(held, bytes);
}

/// Ranks share the host. They may keep one copy of the weights, and have the rest each for itself.
std::int64_t copies_of(const Schedule& schedule, const Buffer& buffer) {
  const RankWeights held = schedule.execution.rank_weights;
  const bool once =
      (buffer.role == Role::weight || buffer.role == Role::expert || buffer.role == Role::gradient) &&
      (held == RankWeights::divided ? buffer.use != BufferUse::reserved
                                    : held == RankWeights::shared && buffer.use == BufferUse::home);
  const bool data_set = buffer.role == Role::input && buffer.use == BufferUse::reserved;
  return once || data_set || schedule.memories[buffer.memory].tier == Tier::gpu ? 1
                                                                                : schedule.execution.ranks;
}

/// Returns the bytes that found no room.
Bytes add_pages(const Memory& memory, Footprint& footprint, const Buffer& buffer) {
  const Bytes held =
      std::clamp<Bytes>(memory.capacity.value_or(max_bytes) - footprint.total(), 0, buffer.bytes);
  add(footprint, buffer.role, held);
  return buffer.bytes - held;
}

}  // namespace

Bytes Footprint::total() const {
  return std::accumulate(roles.begin(), roles.end(), in_transit);
}

std::vector<Footprint> footprints(const Schedule& schedule) {
  std::vector<Footprint> held(schedule.memories.size());
  for (const Buffer& buffer : schedule.buffers) {
    Footprint& footprint = held[buffer.memory];
    if (pages_to_disk(buffer.backing)) continue;
    const Bytes bytes = checked_product(buffer.bytes, copies_of(schedule, buffer));
    if (buffer.use == BufferUse::window || buffer.role == Role::other) {
      footprint.in_transit = checked_sum(footprint.in_transit, bytes);
    } else {
      add(footprint, buffer.role, bytes);
    }
  }
  for (std::size_t id = 0; id < held.size(); ++id) {
    held[id].page_room =
        std::max<Bytes>(0, schedule.memories[id].capacity.value_or(max_bytes) - held[id].total());
  }
  for (const Buffer& buffer : schedule.buffers) {
    const Bytes left_over = pages_to_disk(buffer.backing)
                                ? add_pages(schedule.memories[buffer.memory], held[buffer.memory], buffer)
                                : 0;
    for (std::size_t id = 0; id < held.size(); ++id) {
      const Memory& memory = schedule.memories[id];
      if (memory.tier == Tier::disk) add(held[id], buffer.role, left_over);
      if (memory.tier == Tier::gpu && buffer.backing == HostMemory::managed)
        add_pages(memory, held[id], buffer);
    }
  }
  return held;
}

Bytes shortfall(const Memory& memory, const Footprint& footprint) {
  return memory.capacity ? std::max<Bytes>(0, footprint.total() - *memory.capacity) : 0;
}

bool fits(const Schedule& schedule) {
  const std::vector<Footprint> held = footprints(schedule);
  for (std::size_t id = 0; id < held.size(); ++id) {
    if (shortfall(schedule.memories[id], held[id]) > 0) return false;
  }
  return true;
}

}  // namespace spillcast

#include "sim/schedule/footprint.hpp"

#include <algorithm>
#include <numeric>

#include "sim/schedule/ranks.hpp"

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
Bytes add_pages(const Memory& memory, Footprint& footprint, Role role, Bytes bytes) {
  const Bytes held = std::clamp<Bytes>(memory.capacity.value_or(max_bytes) - footprint.total(), 0, bytes);
  add(footprint, role, held);
  return bytes - held;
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
    if (!pages_to_disk(buffer.backing) && buffer.backing != HostMemory::managed) continue;
    const Memory& ram = schedule.memories[buffer.memory];
    const Bytes bytes = checked_product(buffer.bytes, copies_of(schedule, buffer));
    const Bytes left_over =
        pages_to_disk(buffer.backing) ? add_pages(ram, held[buffer.memory], buffer.role, bytes) : 0;
    for (std::size_t id = 0; id < held.size(); ++id) {
      const Memory& memory = schedule.memories[id];
      if (host_of(schedule.execution, Place{memory.tier, memory.device}) != ram.device) continue;
      if (memory.tier == Tier::disk) add(held[id], buffer.role, left_over);
      if (memory.tier == Tier::gpu && buffer.backing == HostMemory::managed)
        add_pages(memory, held[id], buffer.role, buffer.bytes);
    }
  }
  return held;
}

Bytes allocated_bytes(const Schedule& schedule, Place place, bool with_pages) {
  Bytes total = 0;
  for (const Buffer& buffer : schedule.buffers) {
    const Memory& memory = schedule.memories[buffer.memory];
    if (place == Place{memory.tier, memory.device} && (with_pages || !pages_to_disk(buffer.backing)))
      total = checked_sum(total, checked_product(buffer.bytes, copies_of(schedule, buffer)));
  }
  return total;
}

Bytes shortfall(const Memory& memory, const Footprint& footprint) {
  return memory.capacity ? std::max<Bytes>(0, footprint.total() - *memory.capacity) : 0;
}

std::size_t fullest_of(const Schedule& schedule, const std::vector<Footprint>& held, Tier tier) {
  const auto spare = [&](std::size_t id) {
    return schedule.memories[id].capacity.value_or(max_bytes) - held[id].total();
  };
  std::size_t fullest = held.size();
  for (std::size_t id = 0; id < held.size(); ++id) {
    if (schedule.memories[id].tier == tier && (fullest == held.size() || spare(id) < spare(fullest)))
      fullest = id;
  }
  return fullest;
}

bool fits(const Schedule& schedule) {
  const std::vector<Footprint> held = footprints(schedule);
  for (std::size_t id = 0; id < held.size(); ++id) {
    if (shortfall(schedule.memories[id], held[id]) > 0) return false;
  }
  return true;
}

std::int64_t steps_of(const Schedule& schedule) {
  std::int64_t steps = 0;
  for (const Phase& phase : schedule.phases) steps += std::ssize(phase.steps);
  return steps;
}

}  // namespace spillcast

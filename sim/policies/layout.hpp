#pragma once

#include <vector>

#include "sim/machine/machine.hpp"
#include "sim/policies/placement.hpp"

namespace spillcast {

/// The tier that the main processor works from: `gpu`, or `ram` with no GPU or on unified memory.
Tier first_tier(const Machine& machine);

/// What a schedule may use of each tier. An unlimited disk counts as `max_bytes`.
ByTier<Bytes> usable_bytes(const Machine& machine);

/// Which kind of RAM holds a role when the plan asks for `asked`.
HostMemory backing_of(Role role, HostMemory asked, const Machine& machine);

/// Copies that can run ahead get streams of their own, so that none queues behind one that waits for compute.
enum class Traffic : std::uint8_t { weights, cache, data, batches };

/// Gives every placed tensor its home in a schedule, and adds buffers and streams as steps ask for them.
class Layout {
 public:
  /// `host_memory` serves a placement that has no homes of its own. The schedule has `gpus` GPUs, or as many
  /// machines that have none, laid out as its `execution` already says.
  Layout(Schedule& schedule, const Machine& machine, const Workload& work, const Placement& placement,
         HostMemory host_memory = HostMemory::pinned, std::int32_t gpus = 1);

  const Range& home(TensorId tensor, std::int32_t slice = 0) const {
    return schedule_.homes[first_home_[tensor] + slice];
  }
  /// The memory that `place` stands for: RAM for a GPU that has none of its own.
  Place existing(Place place) const;
  bool peers_are_linked() const { return peers_are_linked_; }

  BufferId scratch(Place place, HostMemory backing = HostMemory::pinned) {
    return buffer(place, Role::activation, BufferUse::scratch,
                  place.tier == Tier::ram ? backing : HostMemory::pinned);
  }
  BufferId window(Place place, Role role);
  StreamId stream(StreamKind kind, Traffic traffic = Traffic::data, std::int32_t device = 0);

  /// Memory that the engine holds and no step uses. With `Role::other` it is reported as buffers.
  void reserve(Place place, Role role, Bytes bytes);
  /// What the scratch space and windows of the passes written so far take there.
  Bytes working_bytes(Place place) const;
  /// What all the buffers so far take there.
  Bytes held_bytes(Place place) const;

 private:
  MemoryId memory_of(Place place) const;
  BufferId buffer(Place place, Role role, BufferUse use, HostMemory backing = HostMemory::pinned);
  void add_home(Range range, Home home);

  Schedule& schedule_;
  Tier first_tier_;
  std::int32_t gpu_memories_;
  bool peers_are_linked_;
  /// For each machine, what one rank may still pin.
  std::vector<Bytes> pinnable_;
  bool weights_on_disk_ = false;
  std::vector<std::int32_t> first_home_;
};

}  // namespace spillcast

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
enum class Traffic : std::uint8_t { weights, cache, data };

/// Gives every placed tensor its home in a schedule, and adds buffers and streams as steps ask for them.
class Layout {
 public:
  Layout(Schedule& schedule, const Machine& machine, const Workload& work, const Placement& placement,
         HostMemory host_memory);

  const Range& home(TensorId tensor, std::int32_t slice = 0) const {
    return schedule_.homes[first_home_[tensor] + slice];
  }
  BufferId scratch(Tier tier) { return buffer(tier, Role::activation, BufferUse::scratch); }
  BufferId window(Tier tier, Role role);
  StreamId stream(StreamKind kind, Traffic traffic = Traffic::data);

 private:
  BufferId buffer(Tier tier, Role role, BufferUse use, HostMemory backing = HostMemory::pinned);
  void add_home(Range range, Tier tier, HostMemory backing);

  Schedule& schedule_;
  Tier first_tier_;
  Bytes pinnable_;
  bool weights_on_disk_ = false;
  std::vector<std::int32_t> first_home_;
};

}  // namespace spillcast

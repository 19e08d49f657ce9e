#pragma once

#include <vector>

#include "sim/machine/machine.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// How often the pages of mapped, swapped and managed buffers are absent when a phase needs them, once it
/// has warmed up. Eviction is least-recently-used: a pass that touches more than there is room for finds
/// nothing, and otherwise what every pass touches stays, and experts share the rest of the room.
class Paging {
 public:
  Paging(const Schedule& schedule, const Phase& phase);

  /// From 0 to 1; 0 for a buffer that is not paged.
  double miss_share(BufferId buffer) const { return miss_shares_[buffer]; }
  /// The share of the data paged in the same memory that finds no room there, and so is written out.
  double overflow_share(BufferId buffer) const { return overflow_shares_[buffer]; }

 private:
  std::vector<double> overflow_shares_;
  std::vector<double> miss_shares_;
};

/// Managed memory can pass the GPU's size only where the GPU can take page faults.
bool spills_managed_memory(const Machine& machine);

/// Where the experts' popularity is gamma with shape a, a cache that drops the least recently used and lacks
/// a share f of them misses f^(1 + 1/a) of their uses (Che's approximation). This is that exponent.
double hot_exponent(const Graph& graph);

}  // namespace spillcast

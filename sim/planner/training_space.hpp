#pragma once

#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// The ways to fit a training step: accumulating, recomputing, offloading, and the CPU alone.
Space training_space(const Situation& situation, const Aims& aims, ModelShelf& models);

/// Sizes that divide `samples`, rising, and no two of them close.
std::vector<std::int64_t> micro_batches(std::int64_t samples);

/// The largest batches of one pass on each rank, all ranks together, or 0 where none fits.
struct LargestBatches {
  /// With nothing spilled or computed again.
  std::int64_t resident = 0;
  std::int64_t recomputing = 0;
  /// With activations and state spilled to the next tier.
  std::int64_t offloading = 0;
  /// The search stops here.
  std::int64_t limit = 0;
};

LargestBatches largest_batches(const Situation& situation, const Aims& aims);

}  // namespace spillcast::planner

#pragma once

#include "sim/policies/training/training_step.hpp"

namespace spillcast {

/// A step's saved activations, ranked by the time to compute them again for each byte that this frees.
class RecomputeOrder {
 public:
  explicit RecomputeOrder(const TrainingStep& step);

  /// The step without the `count` cheapest.
  TrainingStep dropping(std::size_t count) const;
  /// The fewest that bring the passes within `room`, or else as near to it as they come.
  std::size_t count_for(Bytes room, Tier first) const;
  /// How many free `share` of what the first `count` do.
  std::size_t part_of(std::size_t count, double share) const;

 private:
  const TrainingStep& step_;
  /// By tensor, before any is dropped.
  std::vector<bool> kept_;
  std::vector<TensorId> order_;
};

}  // namespace spillcast

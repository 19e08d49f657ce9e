#pragma once

#include "sim/machine/machine.hpp"
#include "sim/planner/job_sizes.hpp"
#include "sim/policies/placement.hpp"

namespace spillcast::planner {

/// Packing leaves gaps in the scratch space of up to about this share.
inline constexpr double scratch_gaps = 0.12;

/// The bytes of one role in each tier.
struct Spread : ByTier<double> {
  double beyond(Tier tier) const {
    return (tier < Tier::ram ? (*this)[Tier::ram] : 0) + (tier < Tier::disk ? (*this)[Tier::disk] : 0);
  }
  double total() const { return (*this)[Tier::gpu] + beyond(Tier::gpu); }
  double share_beyond(Tier tier) const { return beyond(tier) > 0 ? beyond(tier) / total() : 0; }
};

/// Where a plan's data would lie if tensors could be cut anywhere and buffers were as small as they can be.
/// The real placement never has more in a fast tier.
struct Occupancy {
  Spread hidden{};
  Spread caches{};
  Spread dense{};
  Spread experts{};
  Spread tables{};
  /// What is left for pages that come and go.
  ByTier<double> free{};
  /// What could be given to weights, in their homes or in transit.
  ByTier<double> weight_room{};
  bool fits = true;
  /// It fits with no luck in how tensors round and pack.
  bool roomy = true;
};

/// What `Occupancy` needs to know of a machine.
struct Room {
  explicit Room(const Machine& machine);

  ByTier<double> usable{};
  Tier first;
  /// The `cpu` device keeps its arena whatever `host_memory` says.
  bool pages;
};

/// `streams` says whether any pass copies spilled weights to the GPU.
Occupancy occupy(const JobSizes& sizes, const Room& room, const Plan& plan, const Batch& batch, bool streams);

/// The least that the largest block has beyond `tier`, of the weights that a slice can use.
double layer_beyond(const JobSizes& sizes, const Occupancy& held, const Batch& batch, Tier tier);

}  // namespace spillcast::planner

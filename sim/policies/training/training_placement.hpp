#pragma once

#include "sim/policies/placement.hpp"
#include "sim/policies/training/training_step.hpp"

namespace spillcast {

/// What the fastest tier keeps free for the passes, when a role without shares fills it.
struct WorkingRoom {
  Bytes before_weights = 0;
  Bytes before_optimizer = 0;
};

/// Gives weights, gradients and optimizer states their homes, and every other tensor the `first` tier.
/// `room` is reduced by what was placed, and is negative where that does not fit.
std::vector<Tier> place_state(const TrainingStep& step, const Plan& plan, Tier first,
                              const WorkingRoom& kept_free, ByTier<Bytes>& room);

/// Sends saved activations to the tiers that `shares` name, the earliest furthest.
void spill_by_shares(const TrainingStep& step, const Shares& shares, Tier first, std::vector<Tier>& tiers);

/// Sends away the earliest saved activations, whose copies have longest to run, until the passes hold no
/// more than `target`. They go to RAM while `ram_room` lasts, and then to the disk.
void spill_to_fit(const TrainingStep& step, Bytes target, Tier first, Bytes ram_room,
                  std::vector<Tier>& tiers);

}  // namespace spillcast

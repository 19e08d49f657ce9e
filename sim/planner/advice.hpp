#pragma once

#include "sim/planner/replanner.hpp"

namespace spillcast::planner {

struct Gain {
  Upgrade upgrade;
  Pace pace;
};

/// For each single upgrade that the machine can have. The search must have found a plan.
std::vector<Gain> gains_of_upgrades(const Replanner& replanner);

/// For at most two smaller types of weights. The search itself never changes the type, and must have found a
/// plan.
std::vector<Gain> gains_of_types(const Replanner& replanner);

/// One schedule, with its bottleneck made faster.
struct Turn {
  Resource from;
  double factor = 1;
  Machine machine;
  Pace pace;
};

/// Speeds the plan's bottleneck up until another resource holds it back, or gives up at 32 times. Empty where
/// the bottleneck has no rate.
std::optional<Turn> turn_of_bottleneck(const Found& plan);

struct Purchase {
  std::vector<Upgrade> upgrades;
  Pace pace;
  /// If not, it is the fastest machine that was tried.
  bool reaches = false;
};

/// The smallest GPUs on which a plan costs at most `cost`, and then the fewest and mildest changes to the
/// host. `report` is called before each machine. Empty if the job fits none.
std::optional<Purchase> smallest_machine(const Replanner& replanner, double cost,
                                         const std::function<void()>& report);

}  // namespace spillcast::planner

#pragma once

#include "sim/planner/planner.hpp"
#include "sim/planner/upgrades.hpp"

namespace spillcast::planner {

/// Plans a job again on other machines, starting from what a search found on its own.
class Replanner {
 public:
  /// All must outlive it. `outcome` is of `situation`, and may have no plan.
  Replanner(const Situation& situation, const Aims& aims, ModelShelf& models, const Outcome& outcome);

  const Situation& situation() const { return base_; }

  /// The best plan that a search of `steps` finds. Empty if none fits, or if the machine cannot be.
  std::optional<Found> with(std::span<const Upgrade> upgrades, std::int64_t steps, bool all_cores) const;

 private:
  void start_warm(Space& space) const;

  Situation base_;
  Aims aims_;
  ModelShelf& models_;
  const Outcome& outcome_;
};

struct Gain {
  Upgrade upgrade;
  Found plan;
};

/// For each single upgrade with which the job fits.
std::vector<Gain> gains_of_upgrades(const Replanner& replanner);

/// One schedule, with its bottleneck made faster.
struct Turn {
  Resource from;
  double factor = 1;
  Machine machine;
  Account account;
};

/// Speeds the plan's bottleneck up until another resource holds it back, or gives up at 32 times. Empty where
/// the bottleneck has no rate.
std::optional<Turn> turn_of_bottleneck(const Found& plan);

struct Purchase {
  std::vector<Upgrade> upgrades;
  Found plan;
  /// If not, it is the fastest machine that was tried.
  bool reaches = false;
};

/// The smallest GPUs on which a plan costs at most `cost`, and then the fewest and mildest changes to the
/// host. `report` is called before each machine. Empty if the job fits none.
std::optional<Purchase> smallest_machine(const Replanner& replanner, double cost,
                                         const std::function<void()>& report);

}  // namespace spillcast::planner

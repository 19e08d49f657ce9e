#pragma once

#include "sim/planner/planner.hpp"
#include "sim/planner/upgrades.hpp"

namespace spillcast::planner {

/// How a plan ran.
struct Pace {
  /// Seconds for each sequence.
  double cost = 0;
  Account account;
  /// Several GPUs compute parts of each layer.
  bool splits_tensors = false;
};

/// A plan's own schedule, simulated on another machine.
Pace pace_on(const Machine& machine, const Found& plan);

/// Plans a job again on other machines or with other weights, starting from what a search found.
class Replanner {
 public:
  /// `models` and `outcome` must outlive it. `outcome` is of `situation`, and may have no plan.
  Replanner(const Situation& situation, const Aims& aims, ModelShelf& models, const Outcome& outcome);

  const Situation& situation() const { return base_; }

  /// A search on all cores. Empty if no plan fits, or if the machine cannot be.
  std::optional<Pace> with_all(std::span<const Upgrade> upgrades) const;
  /// A short search on one core, for plans that could beat the best one. There must be one.
  std::optional<Pace> with_one(const Upgrade& upgrade) const;

  /// A short search with another type of weights. There must be a best plan. Empty if the type is not much
  /// smaller, or the engine lacks it.
  std::optional<Pace> with_weights(const std::string& type) const;

 private:
  Space warm_space(const Situation& trial) const;
  Pace unchanged_plan(const Upgrade& upgrade, const Situation& trial) const;
  void narrow(Space& space, const Upgrade& upgrade, double to_beat) const;

  Situation base_;
  Aims aims_;
  ModelShelf& models_;
  const Outcome& outcome_;
  /// The effort for one upgrade, which is less where simulations are dear.
  std::int64_t steps_;
  /// Set where the best plan is slow to simulate: its bound over its cost, which is expected of others too.
  std::optional<double> tightness_;
};

}  // namespace spillcast::planner

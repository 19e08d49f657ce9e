#pragma once

#include "sim/planner/kernel_sums.hpp"
#include "sim/planner/occupancy.hpp"

namespace spillcast::planner {

/// Lower bounds on the time of the plans for one job on one GPU or none, in a fraction of a microsecond each.
/// A pass takes no less than its busiest resource needs, nor than the steps that must follow one another.
class PlanBound {
 public:
  /// The margin is that of the situation's plan.
  explicit PlanBound(const Situation& situation);

  /// Whether the CPU computes with spilled weights, while reading a prompt and while decoding.
  struct Sides {
    bool cpu_prefill = false;
    bool cpu_decode = false;
  };

  /// For the whole job. Infinite where the plan cannot fit.
  double seconds(const Plan& plan, const Batch& batch) const;
  /// With `sides` in place of `plan.spilled_compute`.
  double seconds(const Plan& plan, const Batch& batch, Sides sides) const;

  Occupancy occupancy(const Plan& plan, const Batch& batch, Sides sides) const;
  const JobSizes& sizes() const { return sizes_; }
  const Room& room() const { return room_; }

 private:
  Machine machine_;
  JobSizes sizes_;
  Room room_;
  KernelSums kernels_;
  double hot_exponent_;
};

}  // namespace spillcast::planner

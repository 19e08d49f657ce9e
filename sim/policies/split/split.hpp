#pragma once

#include <string>
#include <vector>

#include "sim/policies/plan_policy.hpp"

namespace spillcast {

/// How a job is divided over the GPUs of a machine, and over machines.
struct Split {
  GpuSplit within = GpuSplit::layers;
  /// Those that are used in each machine; 1 where there are none.
  std::int32_t gpus = 1;
  /// Never `data`, which is a matter of `replicas`.
  GpuSplit across = GpuSplit::layers;
  /// In one replica.
  std::int32_t machines = 1;
  std::int32_t replicas = 1;

  /// Into how many parts it cuts the layers, the tensors or the batch.
  std::int32_t ways(GpuSplit kind) const {
    return (within == kind ? gpus : 1) * (across == kind ? machines : 1) *
           (kind == GpuSplit::data ? replicas : 1);
  }
  bool operator==(const Split&) const = default;
};

/// The one that the plan names, or where it leaves that open, those worth trying. Throws bad input for one
/// that cannot be made.
std::vector<Split> splits_to_try(const PlanRequest& whole);

/// The request of one rank for each stage of the pipeline. `card` stands for the ranks of a machine.
PlanRequest rank_request(const PlanRequest& whole, const Split& split, std::int32_t card = 0);

/// Sets the ranks, machines and replicas.
void apply_split(const Split& split, Execution& execution);

/// One card of each kind among those that run the same schedule.
std::vector<std::int32_t> unlike_cards(const Machine& machine, const Split& split);

/// "by tensors over 8 GPUs in each machine, and by layers over 2 machines"
std::string describe(const Split& split, const Machine& machine);

}  // namespace spillcast

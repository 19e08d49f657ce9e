#pragma once

#include <functional>

#include "sim/policies/layout.hpp"
#include "sim/policies/training/stays.hpp"
#include "sim/schedule/draft.hpp"

namespace spillcast {

/// Where a training step keeps its data, and how it moves it.
struct StepRules {
  /// By tensor: its home, or for an activation where it waits for the backward pass. Any other activation
  /// has the fastest tier.
  std::vector<Tier> tiers;
  bool update_on_cpu = false;
  /// The update's copies and its arithmetic take turns.
  bool serial_update = false;
  Overlap overlap;
  /// Nothing is fetched ahead, and nothing overlaps.
  bool on_demand = false;
  /// Of all that has spilled to RAM.
  HostMemory backing = HostMemory::pinned;
  /// An engine's own work, such as host steps, before each operation and its copies. May be empty.
  std::function<void(PhaseDraft&, Layout&, std::int32_t operation)> before;
  /// Called once the phases are written, to reserve what an engine holds beside them. May be empty.
  std::function<void(Layout&)> finish;
};

/// The whole schedule of one optimizer step.
///
/// Ranks all-reduce their gradients beside the last backward pass. Where the step is sharded they
/// reduce-scatter them instead, in every pass if the gradient has spilled; each then updates its own part,
/// and weights are all-gathered after the update or, if they have spilled, after each load.
Schedule write_training_step(const TrainingStep& step, const Machine& machine, const StepRules& rules);

}  // namespace spillcast

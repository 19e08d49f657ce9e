#pragma once

#include <vector>

#include "sim/events/resources.hpp"
#include "sim/machine/machine.hpp"
#include "sim/schedule/step_record.hpp"

namespace spillcast {

struct PhaseTiming {
  Account total;
  /// The steps of one iteration in its steady state: the second, where there is one.
  std::vector<StepRecord> typical;
};

/// Simulates a few iterations of each phase and integrates between them, so that the cost does not grow
/// with their number. It samples more where the times do not lie on a line.
std::vector<PhaseTiming> simulate(const Schedule& schedule, const Machine& machine);

struct Unrolled {
  /// Times run from the start of the job.
  std::vector<StepRecord> steps;
  /// Later iterations were left out.
  bool truncated = false;
};

/// Simulates every iteration, or as many of the first ones as hold `step_limit` steps, but at least one.
Unrolled simulate_unrolled(const Schedule& schedule, const Machine& machine, std::int64_t step_limit);

/// Bringing the weights from the disk to their homes.
double load_seconds(const Schedule& schedule, const Machine& machine);

}  // namespace spillcast

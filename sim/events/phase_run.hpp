#pragma once

#include <span>
#include <vector>

#include "sim/events/resources.hpp"
#include "sim/machine/machine.hpp"
#include "sim/schedule/step_record.hpp"

namespace spillcast {

/// Some iterations of a phase, simulated one after another as if they were neighbours.
struct PhaseRun {
  /// For each, from the end of the one before to its own end.
  std::vector<Account> iterations;
  /// The steps of the iterations that were asked for, in the host's order. Times run from the phase's start.
  std::vector<StepRecord> steps;
};

/// Records the steps of `iterations[first_recorded]` and of the `recorded - 1` after it.
PhaseRun run_phase(const Schedule& schedule, const Machine& machine, std::int32_t phase,
                   std::span<const std::int64_t> iterations, std::size_t first_recorded,
                   std::size_t recorded);

}  // namespace spillcast

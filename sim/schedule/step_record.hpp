#pragma once

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// When one run of a step happened, in a simulation or for real.
struct StepRecord {
  std::int32_t phase = 0;
  std::int32_t step = 0;
  std::int64_t iteration = 0;
  /// Seconds.
  double start = 0;
  double end = 0;
  double bytes = 0;
  double flops = 0;
};

/// How many iterations of each phase a trace holds: whole ones, up to `step_limit` steps but at least one of
/// each phase reached. The phases after one that is cut short have none.
std::vector<std::int64_t> traced_iterations(const Schedule& schedule, std::int64_t step_limit);

}  // namespace spillcast

#pragma once

#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// A plan that fits, simulated whole.
struct Found {
  /// Its title, or else the name of its kind.
  std::string kind;
  Situation situation;
  Forecast forecast;
  double cost = 0;
  /// A good start for the same kind on a like machine.
  Point point;
  /// The name of that kind.
  std::string source;
  bool yardstick = false;
};

struct Effort {
  /// Whether kinds that cannot win are searched too.
  bool alternatives = true;
  /// False for a caller that runs many searches at once.
  bool all_cores = true;
  /// The search ends, if it has found a plan, once the schedules tried have had this many steps.
  /// Work is counted, not timed, so the answer is the same on any computer.
  std::int64_t steps = 200'000;
  /// Called on the caller's thread with the share that is done. Returning false makes the search throw an
  /// `Error` of kind `cancelled`.
  std::function<bool(double)> progress;
};

struct Outcome {
  /// The best of each kind, the cheapest first. Empty if nothing fits.
  std::vector<Found> plans;
  /// How many plans were bounded, and how many simulated.
  std::int64_t considered = 0;
  std::int64_t simulated = 0;
};

Outcome search(const Space& space, const Effort& effort = {});

}  // namespace spillcast::planner

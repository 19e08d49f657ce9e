#pragma once

#include "sim/planner/search.hpp"

namespace spillcast::planner {

/// One point, simulated.
struct Trial {
  /// Empty where it makes no sense or does not fit.
  std::optional<Found> found;
  /// The work that it took, as steps of the schedules that were written.
  std::int64_t steps = 0;
};

/// Raises the filling knobs of `point` first.
/// `like`, if given, is a filled point of the same kind, near which the filling starts.
Trial try_point(const Kind& kind, Point point, Bytes margin, const Point* like = nullptr);

}  // namespace spillcast::planner

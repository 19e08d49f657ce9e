#pragma once

#include <memory>

#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// A plan replaces the best of its kind only if it is faster by this factor, so that knobs which hardly
/// matter stay where they start.
inline constexpr double least_gain = 1.001;

/// What a walk is asked for.
struct Wanted {
  std::size_t count = 1;
  /// Points that cannot cost less than this are not given,
  double ceiling = 0;
  /// nor those that are not expected to cost less than this.
  double expected = 0;
  /// Of points expected within this share of each other, the one with the lowest knobs goes first.
  double tie = 0;
  /// Only points of the grid, whose fine knobs are at 0.
  bool coarse = false;
};

/// The order in which the points of one kind are simulated. Filling knobs are 0 in all of them.
class Walk {
 public:
  virtual ~Walk() = default;

  /// Never gives a point twice.
  virtual std::vector<Point> next(const Wanted& wanted) = 0;
  /// The cost is infinite for a point that does not fit.
  virtual void record(const Point& point, double cost) = 0;
  /// What the most promising point that is left is expected to cost. 0 where there is no telling.
  virtual double promise() const = 0;
  virtual std::int64_t considered() const = 0;
};

/// Bounds every point, and gives the most promising first.
std::unique_ptr<Walk> best_first(const Kind& kind);
/// Moves from the best point so far along one knob at a time.
std::unique_ptr<Walk> climb(const Kind& kind);

/// How many values of a knob a walk tries.
inline std::int64_t walked_values(const Knob& knob) {
  return knob.fills ? 1 : knob.values;
}

/// Steps to the next point of the kind's grid, the last knob fastest and fine ones at 0. False once it is
/// back at the first.
inline bool advance(const Kind& kind, Point& point) {
  for (std::size_t knob = point.size(); knob-- > 0;) {
    if (!kind.knobs[knob].fine && ++point[knob] < walked_values(kind.knobs[knob])) return true;
    point[knob] = 0;
  }
  return false;
}

}  // namespace spillcast::planner

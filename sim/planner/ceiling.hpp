#pragma once

#include <cmath>

#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// Rules out every point whose bound reaches `ceiling`. Kinds with no bound stay as they are.
inline void rule_out_from(double ceiling, Space& space) {
  for (Kind& kind : space.kinds) {
    if (!kind.bound) continue;
    kind.bound = [bound = std::move(kind.bound), ceiling](const Point& point) {
      const double least = bound(point);
      return least < ceiling ? least : HUGE_VAL;
    };
  }
}

}  // namespace spillcast::planner

#pragma once

#include "api/plan.hpp"
#include "api/sweep.hpp"
#include "base/drawing.hpp"

namespace spillcast {

inline constexpr std::size_t max_plot_panels = 12;
inline constexpr std::size_t max_plot_lines = 8;

struct SweepPlot {
  /// A figure's key, or "speed_per_price". If empty, that for priced machines, and otherwise `Sweep::speed`.
  std::string figure = {};
  /// A second key is a line for each value, and not the rows of a heat map.
  bool lines = false;
};

/// Throws bad input if a sweep of these keys could not be drawn, so that nobody waits for it in vain.
void check_plot(const std::vector<Variation>& vary, const SweepPlot& plot);

/// Lines for one key, a heat map for two, and a small heat map for each value of any more. Whole machines
/// alone are ranked bars. A spot's id is its point's place. With no style, the size suits a file.
Drawing draw(const Sweep& sweep, const SweepPlot& plot = {}, const std::optional<Drawing::Style>& style = {});

/// A bar for each plan. The best has the id 0, and the alternatives follow.
Drawing draw(const PlanResult& result, const Drawing::Style& style);

}  // namespace spillcast

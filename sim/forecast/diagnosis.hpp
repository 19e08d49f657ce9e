#pragma once

#include "sim/forecast/figures.hpp"

namespace spillcast {

/// A way in which the real machine could differ from its description.
struct Explanation {
  /// "link", "ram_channels", "swapping"...
  std::string name;
  /// "The link runs at a quarter of its rate"
  std::string description;
  /// How to find out, in a sentence.
  std::string check;
  /// The figure, simulated with that difference.
  double value = 0;
};

/// The likeliest first. Each, simulated alone, brings the figure `key` most of the way to `measured`. The
/// forecast must fit.
std::vector<Explanation> explanations_for(const Situation& situation, const Forecast& forecast,
                                          std::string_view key, double measured);

}  // namespace spillcast

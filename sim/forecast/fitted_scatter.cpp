// Written by scripts/fit_engines.py, from residuals on machines that were held out of the fit.

#include "sim/forecast/ranges.hpp"

namespace spillcast {

const Scatter& fitted_scatter() {
  static constexpr Scatter scatter{
      .time = {{0.22, 0.14, 0.08, 0.18, 0.4, 0.18, 0.4}},
      .memory = 0.05,
      .one_machine = 0.3,
      .unvalidated = 0.5,
  };
  return scatter;
}

std::span<const Evidence> fitted_evidence() {
  static const std::vector<Evidence> evidence{};
  return evidence;
}

}  // namespace spillcast

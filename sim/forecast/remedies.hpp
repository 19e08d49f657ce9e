#pragma once

#include <vector>

#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// Single changes that make a job fit which does not. Each is checked by scheduling it.
std::vector<Change> changes_that_fit(const Situation& situation, const Forecast& forecast);

}  // namespace spillcast

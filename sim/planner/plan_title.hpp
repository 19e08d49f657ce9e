#pragma once

#include "sim/forecast/forecast.hpp"

namespace spillcast::planner {

/// What a plan's schedule does, whatever its keys allowed: "Stream the spilled weights to the GPU".
std::string plan_title(const Situation& situation, const Forecast& forecast);

}  // namespace spillcast::planner

#pragma once

#include "sim/forecast/forecast.hpp"
#include "sim/policies/plan_policy.hpp"

namespace spillcast {

/// For the whole job, before any split.
PlanRequest plan_request_of(const Situation& situation);

/// Faster, or where neither fits, nearer to fitting.
bool is_better(const Forecast& a, const Forecast& b);

/// Settles by simulation what the plan leaves open: the compute side, the split and its pipelining.
Forecast forecast_plan(const Situation& situation);
/// Whether any of those choices fits.
bool plan_fits(const Situation& situation);

}  // namespace spillcast

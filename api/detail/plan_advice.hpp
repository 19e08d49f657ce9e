#pragma once

#include "api/plan.hpp"
#include "sim/planner/search.hpp"

namespace spillcast {

/// What to change in the machine: whether the target is met and on what, each single upgrade with the
/// greatest gain first, where the bottleneck moves, and then the smaller types. `outcome` is the search of
/// `situation`, and may have no plan.
std::vector<Advice> machine_advice(const Situation& situation, const planner::Aims& aims, ModelShelf& models,
                                   const planner::Outcome& outcome, const PlanOptions& options);

}  // namespace spillcast

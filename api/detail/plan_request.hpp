#pragma once

#include "api/plan.hpp"
#include "sim/planner/search.hpp"

namespace spillcast {

/// The question, with the engine that the options name.
Situation situation_to_plan(const Question& question, const PlanOptions& options, ModelShelf& models);

/// Throws bad input for a key that cannot be kept.
planner::Aims aims_of(const PlanOptions& options);

planner::Effort effort_of(const Progress& progress);

}  // namespace spillcast

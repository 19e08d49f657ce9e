#pragma once

#include "sim/planner/space.hpp"

namespace spillcast::planner {

// For the spaces that search the `plan` table.

/// The situation with a plan of nothing but the kept keys and the margin.
Situation cleared_of_plan(const Situation& situation, const Aims& aims);

/// The scenario's own plan with the margin, if it has one that the search is free to replace.
std::optional<Kind> own_plan(const Situation& situation, const Aims& aims);

/// `base` with that plan and batch.
Situation with_plan(Situation base, const Plan& plan, std::int64_t batch);

}  // namespace spillcast::planner

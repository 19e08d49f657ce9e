#pragma once

#include "sim/planner/search.hpp"

namespace spillcast::planner {

/// Throws bad input for a mistake in the job or its settings, which within a search only rules a plan out.
void check_job(const Situation& situation);

/// The ways to run the situation's job: an engine's flags if it names one, and otherwise the keys of `plan`.
/// The job must have been checked, and `models` must outlive the space.
Space space_for(const Situation& situation, const Aims& aims, ModelShelf& models);

/// The search of that space.
Outcome find_plans(const Situation& situation, const Aims& aims, ModelShelf& models,
                   const Effort& effort = {});

/// What `--best` does: the situation with the best plan, or as it was if none fits.
Situation with_best_plan(const Situation& situation, const Aims& aims, ModelShelf& models,
                         Effort effort = {});

}  // namespace spillcast::planner

#pragma once

#include "sim/planner/search.hpp"

namespace spillcast::planner {

/// The ways to run the situation's job: an engine's flags if it names one, and otherwise the keys of `plan`.
/// `models` must outlive the space.
Space space_for(const Situation& situation, const Aims& aims, ModelShelf& models);

/// The search of that space.
Outcome find_plans(const Situation& situation, const Aims& aims, ModelShelf& models,
                   const Effort& effort = {});

/// What `--best` does: the situation with the best plan, or as it was if none fits.
Situation with_best_plan(const Situation& situation, const Aims& aims, ModelShelf& models,
                         Effort effort = {});

}  // namespace spillcast::planner

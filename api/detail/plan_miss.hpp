#pragma once

#include "api/prediction.hpp"
#include "sim/planner/search.hpp"

namespace spillcast {

/// The plan that needs least memory, for a job of which none fits.
planner::Found nearest_miss(const Situation& situation, const planner::Aims& aims);

/// Leaves the remedies that the search has not tried already, with that of a smaller margin first.
void keep_untried(std::vector<Remedy>& remedies, const planner::Found& miss, const planner::Aims& aims,
                  ModelShelf& models);

}  // namespace spillcast

#pragma once

#include "api/plan.hpp"
#include "sim/planner/search.hpp"

namespace spillcast {

/// What the best plan with each smaller type of weights would gain. The search itself never changes the type.
std::vector<Advice> type_advice(const planner::Found& best, const planner::Aims& aims, ModelShelf& models);

}  // namespace spillcast

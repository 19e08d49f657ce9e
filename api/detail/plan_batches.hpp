#pragma once

#include "api/plan.hpp"
#include "sim/planner/space.hpp"

namespace spillcast {

/// For a train job: the largest batch that fits in one pass, under each way of making room.
std::vector<Advice> batch_advice(const Situation& situation, const planner::Aims& aims);

}  // namespace spillcast

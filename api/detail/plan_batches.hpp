#pragma once

#include "api/plan.hpp"
#include "sim/planner/search.hpp"

namespace spillcast {

/// For a train job: the largest batch that fits in one pass, under each way of making room.
std::vector<Advice> batch_advice(const Situation& situation, const planner::Aims& aims);

/// A sentence with a space before it, where `plan` would train another model than `best` does.
std::string training_caveat(const planner::Found& plan, const planner::Found& best);

}  // namespace spillcast

#pragma once

#include <string>

#include "sim/planner/search.hpp"

namespace spillcast {

/// What the first plan of an outcome gains over the next.
std::string why_best(const planner::Outcome& outcome);

/// By how much a plan is slower than the best, and where the time goes.
std::string why_slower(const planner::Found& plan, const planner::Found& best);

}  // namespace spillcast

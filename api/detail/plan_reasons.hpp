#pragma once

#include <string>

#include "sim/planner/search.hpp"

namespace spillcast {

/// What the best plan gains over the next, if there is one.
std::string why_best(const planner::Found& best, const planner::Found* runner_up);

/// By how much a plan is slower than the best, and where the time goes.
std::string why_slower(const planner::Found& plan, const planner::Found& best);

}  // namespace spillcast

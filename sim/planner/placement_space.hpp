#pragma once

#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// The values of the `plan` keys for a job that generates or makes a forward pass.
Space placement_space(const Situation& situation, const Aims& aims);

}  // namespace spillcast::planner

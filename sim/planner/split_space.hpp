#pragma once

#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// The values of the `plan` keys for a job on several GPUs or machines: a kind for each way to split it.
Space split_space(const Situation& situation, const Aims& aims);

/// The plan and batch of `one_gpu`, under each split.
Space split_space(const Situation& situation, const Aims& aims, const Scenario& one_gpu);

}  // namespace spillcast::planner

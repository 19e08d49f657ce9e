#include "sim/planner/placement_space.hpp"

namespace spillcast::planner {

Space placement_space(const Situation& situation, const Aims& aims) {
  Situation base = situation;
  base.scenario.plan = {.margin = aims.margin.value_or(default_margin(situation.machine()))};
  Space space{{single_plan("Stream the spilled weights to the GPU", base)}};
  base.scenario.plan.spilled_compute = ComputeSide::automatic;
  space.kinds.push_back(single_plan("Compute spilled weights on the faster side", base));
  return space;
}

}  // namespace spillcast::planner

#include "sim/planner/planner.hpp"

#include "sim/planner/engine_space.hpp"
#include "sim/planner/placement_space.hpp"
#include "sim/planner/split_space.hpp"
#include "sim/planner/training_space.hpp"

namespace spillcast::planner {

Space space_for(const Situation& situation, const Aims& aims, ModelShelf& models) {
  if (situation.scenario.engine.name) return engine_space(situation, aims, models);
  if (situation.scenario.job.kind == JobKind::train) return training_space(situation, aims, models);
  if (situation.machine().gpus.size() > 1 || situation.machine().nodes > 1)
    return split_space(situation, aims);
  return placement_space(situation, aims);
}

Outcome find_plans(const Situation& situation, const Aims& aims, ModelShelf& models, const Effort& effort) {
  // An engine's plans have no bounds, so many more must be simulated.
  Effort scaled = effort;
  if (situation.scenario.engine.name) scaled.steps *= 10;
  return search(space_for(situation, aims, models), scaled);
}

Situation with_best_plan(const Situation& situation, const Aims& aims, ModelShelf& models, Effort effort) {
  // An alternative now and then turns out best, and a full search should choose as `plan` does.
  effort.alternatives = effort.steps >= Effort{}.steps;
  Outcome outcome = find_plans(situation, aims, models, effort);
  if (outcome.plans.empty()) return situation;
  return std::move(outcome.plans.front().situation);
}

}  // namespace spillcast::planner

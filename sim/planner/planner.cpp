#include "sim/planner/planner.hpp"

#include <algorithm>

#include "sim/planner/engine_space.hpp"
#include "sim/planner/kept_keys.hpp"
#include "sim/planner/placement_space.hpp"
#include "sim/planner/split_space.hpp"
#include "sim/planner/training_space.hpp"

namespace spillcast::planner {
namespace {

void merge(Outcome more, Outcome& outcome) {
  outcome.considered += more.considered;
  outcome.simulated += more.simulated;
  for (Found& found : more.plans) {
    const auto known = std::ranges::find(outcome.plans, found.kind, &Found::kind);
    if (known == outcome.plans.end()) {
      outcome.plans.push_back(std::move(found));
    } else if (found.cost < known->cost) {
      *known = std::move(found);
    }
  }
  std::ranges::stable_sort(outcome.plans, {}, &Found::cost);
}

/// A climb over several GPUs can end short of what the bounds find for one of them. Unless that is far
/// slower, it is tried on them all.
void try_plan_of_one_gpu(const Situation& situation, const Aims& aims, Effort effort, Outcome& outcome) {
  constexpr double far_slower = 1.25;
  Situation alone = cleared_of_plan(situation, aims);
  alone.built.machine.gpus.resize(1);
  Space space = placement_space(alone, aims);
  if (!outcome.plans.empty()) rule_out_from(far_slower * outcome.plans.front().cost, space);
  effort.alternatives = false;
  if (effort.progress) effort.progress = [report = effort.progress](double /*done*/) { return report(1); };
  const Outcome single = search(space, effort);
  if (single.plans.empty()) return;
  merge(search(split_space(situation, aims, single.plans.front().situation.scenario), effort), outcome);
}

}  // namespace

void check_job(const Situation& situation) {
  // The search writes every key of a placement itself.
  if (situation.scenario.engine.name || situation.scenario.job.kind == JobKind::train)
    forecast_fits(situation);
}

Space space_for(const Situation& situation, const Aims& aims, ModelShelf& models) {
  if (situation.scenario.engine.name) return engine_space(situation, aims, models);
  if (situation.scenario.job.kind == JobKind::train) return training_space(situation, aims, models);
  if (situation.machine().gpus.size() > 1 || situation.machine().nodes > 1)
    return split_space(situation, aims);
  return placement_space(situation, aims);
}

Outcome find_plans(const Situation& situation, const Aims& aims, ModelShelf& models, const Effort& effort) {
  check_job(situation);
  // An engine's plans have no bounds, so many more must be simulated.
  Effort scaled = effort;
  if (situation.scenario.engine.name) scaled.steps *= 10;
  Outcome outcome = search(space_for(situation, aims, models), scaled);
  const bool splits = situation.machine().gpus.size() > 1 && situation.machine().nodes == 1 &&
                      !situation.scenario.engine.name && situation.scenario.job.kind != JobKind::train;
  if (splits && effort.steps >= Effort{}.steps) try_plan_of_one_gpu(situation, aims, effort, outcome);
  return outcome;
}

Situation with_best_plan(const Situation& situation, const Aims& aims, ModelShelf& models, Effort effort) {
  // An alternative now and then turns out best, and a full search should choose as `plan` does.
  effort.alternatives = effort.steps >= Effort{}.steps;
  Outcome outcome = find_plans(situation, aims, models, effort);
  if (outcome.plans.empty()) return situation;
  return std::move(outcome.plans.front().situation);
}

}  // namespace spillcast::planner

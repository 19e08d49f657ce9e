#include "api/detail/plan_miss.hpp"

#include <algorithm>

#include "sim/planner/kept_keys.hpp"
#include "sim/planner/planner.hpp"

namespace spillcast {

planner::Found nearest_miss(const Situation& situation, const planner::Aims& aims) {
  if (situation.scenario.engine.name) return {"", situation, forecast(situation)};
  // Each remedy writes several schedules, so the slices are not made too many.
  constexpr std::int64_t most_operations = 30'000;
  const std::int64_t most_slices =
      std::max<std::int64_t>(1, most_operations / std::ssize(situation.model->graph.operations));
  Situation least = planner::cleared_of_plan(situation, aims);
  Scenario& scenario = least.scenario;
  if (aims.throughput) scenario.job.batch = 1;
  Forecast nearest = forecast(least);
  if (scenario.job.batch > 1 && scenario.job.kind != JobKind::train && !aims.keeps("plan.slice")) {
    scenario.plan.slice = ceil_div(scenario.job.batch, most_slices);
    nearest = forecast(least);
  }
  return {"", std::move(least), std::move(nearest)};
}

void keep_untried(std::vector<Remedy>& remedies, const planner::Found& miss, const planner::Aims& aims,
                  ModelShelf& models) {
  std::erase_if(remedies, [&](const Remedy& remedy) {
    return remedy.flags.find("plan.") != std::string::npos &&
           std::ranges::none_of(aims.kept, [&](const std::string& key) {
             return remedy.flags.find(key) != std::string::npos;
           });
  });
  if (planner::margin_of(miss.situation, aims) == 0) return;
  planner::Aims tight = aims;
  tight.margin = 0;
  if (planner::find_plans(miss.situation, tight, models, {.alternatives = false, .steps = 1}).plans.empty())
    return;
  remedies.insert(remedies.begin(), {"Leave no memory free", "--margin 0"});
}

}  // namespace spillcast

#include "sim/planner/kept_keys.hpp"

#include <algorithm>

#include "sim/scenario/keys.hpp"

namespace spillcast::planner {
namespace {

bool is_searched(const ScenarioKey& key, const Aims& aims) {
  return key.name.starts_with("plan.") && key.name != "plan.margin" && !aims.keeps(key.name);
}

void set_margin(Plan& plan, Bytes margin) {
  plan.margin = margin > 0 ? std::optional(margin) : std::nullopt;
}

}  // namespace

Situation cleared_of_plan(const Situation& situation, const Aims& aims) {
  Situation cleared = situation;
  Scenario& scenario = cleared.scenario;
  scenario.plan = {};
  for (const ScenarioKey& key : scenario_keys()) {
    if (is_searched(key, aims)) scenario.given_keys.reset(&key - scenario_keys().data());
    if (!key.name.starts_with("plan.") || !aims.keeps(key.name)) continue;
    const Value value = key.write(situation.scenario);
    if (value.kind() != Value::Kind::null) key.read(Field(value, std::string(key.name)), scenario);
  }
  set_margin(scenario.plan, margin_of(situation, aims));
  return cleared;
}

std::optional<Kind> own_plan(const Situation& situation, const Aims& aims) {
  const auto is_replaced = [&](const ScenarioKey& key) {
    return is_searched(key, aims) && situation.scenario.given(key.name);
  };
  if (std::ranges::none_of(scenario_keys(), is_replaced)) return {};
  Situation own = situation;
  set_margin(own.scenario.plan, margin_of(situation, aims));
  return single_plan("Your own plan", std::move(own));
}

Situation with_plan(Situation base, const Plan& plan, std::int64_t batch) {
  Scenario& scenario = base.scenario;
  scenario.plan = plan;
  scenario.job.batch = batch;
  // The search chose it, so no report should call it an assumption.
  if (!base.machine().gpus.empty()) scenario.mark_given("plan.spilled_compute");
  return base;
}

}  // namespace spillcast::planner

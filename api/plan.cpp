#include "api/plan.hpp"

#include <algorithm>

#include "api/detail/describe.hpp"
#include "api/detail/plan_advice.hpp"
#include "api/detail/plan_batches.hpp"
#include "api/detail/plan_miss.hpp"
#include "api/detail/plan_reasons.hpp"
#include "api/detail/plan_request.hpp"
#include "api/detail/plan_settings.hpp"
#include "sim/model/model_shelf.hpp"
#include "sim/planner/engine_space.hpp"
#include "sim/planner/planner.hpp"
#include "sim/scenario/keys.hpp"

namespace spillcast {
namespace {

constexpr std::size_t most_alternatives = 4;

/// So that the chosen settings, added to the question, also undo the plan that it had.
void add_resets(PlanChoice& choice, const Scenario& asked, const Scenario& chosen) {
  for (const KeyValue& setting : to_settings(asked)) {
    const std::string& key = setting.key;
    if (!key.starts_with("plan.") ||
        std::ranges::find(choice.chosen, key, &Setting::key) != choice.chosen.end())
      continue;
    const Value value = scenario_keys()[find_key(key).value()].write(chosen);
    choice.chosen.push_back({key, value.kind() == Value::Kind::text ? value.text()
                                  : key == "plan.slice"             ? std::to_string(chosen.job.batch)
                                  : key == "plan.margin"            ? "0"
                                                                    : "auto"});
  }
}

/// Leaves out a plan that only adds a detail to a faster one, or takes one away, for about the same speed.
std::vector<const planner::Found*> alternatives_in(const planner::Outcome& outcome) {
  constexpr double same_speed = 1.1;
  std::vector<const planner::Found*> shown;
  for (const planner::Found& found : outcome.plans) {
    const auto is_like = [&](const planner::Found* faster) {
      return found.cost < same_speed * faster->cost &&
             (found.kind.starts_with(faster->kind + ",") || faster->kind.starts_with(found.kind + ","));
    };
    const bool has_room = shown.size() <= most_alternatives || found.yardstick;
    if (has_room && std::ranges::none_of(shown, is_like)) shown.push_back(&found);
  }
  shown.erase(shown.begin());
  return shown;
}

PlanChoice choice_of(const planner::Found& found, const Situation& asked, const planner::Aims& aims) {
  PlanChoice choice{.kind = found.kind,
                    .prediction = describe(found.situation, found.forecast),
                    .scenario = whole_question(found.situation.scenario)};
  const std::vector<Setting> before = whole_question(asked.scenario).settings;
  for (const Setting& setting : choice.scenario.settings) {
    const auto is_same = [&](const Setting& old) {
      return old.key == setting.key && old.value == setting.value;
    };
    // A way to train may change the micro-batch, or leave the GPU out.
    const bool changed = asked.scenario.job.kind == JobKind::train && std::ranges::none_of(before, is_same);
    if (changed || setting.key.starts_with("plan.") || setting.key == "engine.args" ||
        setting.key == "engine.config" || (aims.throughput && setting.key == "job.batch")) {
      choice.chosen.push_back(setting);
    }
  }
  add_resets(choice, asked.scenario, found.situation.scenario);
  if (found.situation.scenario.engine.name && found.forecast.fits)
    choice.command = planner::command_of(found.situation);
  return choice;
}

}  // namespace

PlanResult plan(const Question& question, const PlanOptions& options) {
  ModelShelf models;
  const Situation situation = situation_to_plan(question, options, models);
  const planner::Aims aims = aims_of(options);
  const planner::Outcome outcome = planner::find_plans(situation, aims, models, effort_of(options.progress));
  PlanResult result{.goal = options.goal,
                    .margin = planner::margin_of(situation, aims),
                    .considered = outcome.considered,
                    .simulated = outcome.simulated};
  if (outcome.plans.empty()) {
    const planner::Found miss = nearest_miss(situation, aims);
    result.best = choice_of(miss, situation, aims);
    // An engine's own flags may fit, with less to spare than the margin.
    if (miss.forecast.fits) {
      result.best.kind = situation.scenario.engine.name ? "Your own flags" : "Use as little memory as can be";
      result.best.reason = "This fits, but the search found nothing that surely leaves the margin free.";
    } else {
      result.best.reason = "No plan fits. This one comes nearest:";
      keep_untried(result.best.prediction.remedies, miss, aims, models);
    }
  } else {
    const planner::Found& best = outcome.plans.front();
    const std::vector<const planner::Found*> others = alternatives_in(outcome);
    result.best = choice_of(best, situation, aims);
    result.best.reason = why_best(best, others.empty() ? nullptr : others.front());
    for (const planner::Found* other : others) {
      result.alternatives.push_back(choice_of(*other, situation, aims));
      result.alternatives.back().reason = why_slower(*other, best) + training_caveat(*other, best);
    }
  }
  result.advice = machine_advice(situation, aims, models, outcome, options);
  if (options.advise) {
    const std::vector<Advice> batches = batch_advice(situation, aims);
    result.advice.insert(result.advice.begin(), batches.begin(), batches.end());
  }
  result.warnings = result.best.prediction.warnings;
  if (situation.scenario.engine.name)
    planner::completed(situation, models, result.best.prediction.assumptions);
  return result;
}

Question with_best_plan(const Question& question, const PlanOptions& options) {
  ModelShelf models;
  const Situation situation = situation_to_plan(question, options, models);
  return whole_question(
      planner::with_best_plan(situation, aims_of(options), models, effort_of(options.progress)).scenario);
}

}  // namespace spillcast

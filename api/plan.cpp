#include "api/plan.hpp"

#include "api/detail/describe.hpp"
#include "api/detail/plan_advice.hpp"
#include "api/detail/plan_reasons.hpp"
#include "api/detail/plan_request.hpp"
#include "api/detail/prediction_value.hpp"
#include "api/detail/scenario_of.hpp"
#include "sim/model/model_shelf.hpp"
#include "sim/planner/engine_space.hpp"
#include "sim/planner/planner.hpp"

namespace spillcast {
namespace {

constexpr std::size_t most_alternatives = 4;

Question whole_question(const Scenario& scenario) {
  Question question;
  for (KeyValue& setting : to_settings(scenario))
    question.settings.push_back({std::move(setting.key), std::move(setting.value)});
  return question;
}

PlanChoice choice_of(const planner::Found& found, const PlanOptions& options) {
  PlanChoice choice{.kind = found.kind,
                    .prediction = describe(found.situation, found.forecast),
                    .scenario = whole_question(found.situation.scenario)};
  for (const Setting& setting : choice.scenario.settings) {
    if (setting.key.starts_with("plan.") || setting.key == "engine.args" || setting.key == "engine.config" ||
        (options.goal == Goal::throughput && setting.key == "job.batch")) {
      choice.chosen.push_back(setting);
    }
  }
  if (found.situation.scenario.engine.name && found.forecast.fits)
    choice.command = planner::command_of(found.situation);
  return choice;
}

Value settings_value(const std::vector<Setting>& settings) {
  Value object = Value::object();
  for (const Setting& setting : settings) object.set(setting.key, setting.value);
  return object;
}

Value choice_value(const PlanChoice& choice) {
  Value object = to_value(choice.prediction);
  object.set("kind", choice.kind).set("why", choice.reason);
  object.set("scenario", to_value(scenario_of(choice.scenario))).set("flags", to_flags(choice.scenario));
  if (!choice.command.empty()) object.set("command", choice.command);
  return object;
}

Value advice_value(const Advice& advice) {
  const auto number = [](std::optional<double> value) { return value ? Value(*value) : Value(); };
  return Value::object()
      .set("subject", advice.subject)
      .set("sentence", advice.sentence)
      .set("settings", settings_value(advice.settings))
      .set("speedup", number(advice.speedup))
      .set("tokens_per_s", number(advice.tokens_per_s))
      .set("samples_per_s", number(advice.samples_per_s))
      .set("bottleneck", advice.bottleneck.empty() ? Value() : Value(advice.bottleneck));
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
    result.best = choice_of({"", situation, forecast(situation)}, options);
  } else {
    const planner::Found& best = outcome.plans.front();
    result.best = choice_of(best, options);
    result.best.reason = why_best(outcome);
    for (std::size_t rank = 1; rank < outcome.plans.size() && rank <= most_alternatives; ++rank) {
      result.alternatives.push_back(choice_of(outcome.plans[rank], options));
      result.alternatives.back().reason = why_slower(outcome.plans[rank], best);
    }
  }
  result.advice = machine_advice(situation, aims, models, outcome, options);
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

std::string to_json(const PlanResult& result) {
  Value alternatives = Value::list();
  for (const PlanChoice& choice : result.alternatives) alternatives.push(choice_value(choice));
  Value advice = Value::list();
  for (const Advice& line : result.advice) advice.push(advice_value(line));
  return to_json(Value::object()
                     .set("version", 1)
                     .set("fits", result.best.prediction.fits)
                     .set("goal", result.goal == Goal::throughput ? "throughput" : "latency")
                     .set("margin_bytes", result.margin)
                     .set("best", choice_value(result.best))
                     .set("alternatives", alternatives)
                     .set("advice", advice)
                     .set("considered", result.considered)
                     .set("simulated", result.simulated)
                     .set("warnings", sentences_value(result.warnings)));
}

}  // namespace spillcast

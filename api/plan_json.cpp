#include "api/detail/plan_settings.hpp"
#include "api/detail/prediction_value.hpp"
#include "api/plan.hpp"
#include "base/value_lists.hpp"

namespace spillcast {
namespace {

Value settings_value(const std::vector<Setting>& settings) {
  Value object = Value::object();
  for (const Setting& setting : settings) object.set(setting.key, setting.value);
  return object;
}

Value choice_value(const PlanChoice& choice) {
  Value object = to_value(choice.prediction);
  object.set("kind", choice.kind).set("why", choice.reason);
  const Scenario scenario = whole_scenario(choice.scenario);
  object.set("scenario", to_value(scenario)).set("flags", to_flags(scenario));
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
                     .set("warnings", list_of(result.warnings)));
}

}  // namespace spillcast

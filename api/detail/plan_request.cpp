#include "api/detail/plan_request.hpp"

#include <algorithm>
#include <cmath>

#include "api/detail/scenario_of.hpp"
#include "sim/scenario/keys.hpp"

namespace spillcast {
namespace {

/// A question that says how another engine or a plan would run the job, with that part left out.
std::optional<Scenario> without_other_way(const Question& question, const TypedName& engine,
                                          ModelShelf& models) {
  Scenario scenario;
  try {
    scenario = scenario_of(question);
  } catch (const Error&) {
    return {};  // it may lack only the engine's name
  }
  const bool has_engine = scenario.engine.name.has_value();
  const bool has_plan = std::ranges::any_of(scenario_keys(), [&](const ScenarioKey& key) {
    return key.name.starts_with("plan.") && key.name != "plan.margin" && scenario.given(key.name);
  });
  if (has_engine ? &find_engine(*scenario.engine.name) == &find_engine(engine) : !has_plan) return {};
  const std::optional<Runtime> runtime = scenario.machine.runtime;
  // Its flags may name the model and the job.
  if (has_engine) scenario = situation_of(std::move(scenario), models).scenario;
  scenario.machine.runtime = runtime;
  scenario.plan = {};
  scenario.engine = {engine};
  std::vector<KeyValue> settings = to_settings(scenario);
  std::erase_if(settings, [](const KeyValue& setting) { return setting.key.starts_with("plan."); });
  scenario = read_scenario("", settings);
  scenario.warnings.push_back(has_engine
                                  ? "--for names another engine, so the scenario's own settings are not used."
                                  : "--for names an engine, so the scenario's plan is not used.");
  return scenario;
}

}  // namespace

Situation situation_to_plan(const Question& question, const PlanOptions& options, ModelShelf& models) {
  if (options.engine.empty()) return situation_of(scenario_of(question), models);
  if (std::optional<Scenario> scenario = without_other_way(question, {options.engine, "--for"}, models))
    return situation_of(std::move(*scenario), models);
  Question asked = question;
  asked.settings.push_back({"engine.name", options.engine, "--for"});
  return situation_of(scenario_of(asked), models);
}

planner::Aims aims_of(const PlanOptions& options) {
  for (const std::string& key : options.keep) {
    if (key == "job.batch" || (key.starts_with("plan.") && find_key(key))) continue;
    throw bad_input("--keep", in_quotes(key) + " is not a key that the search chooses",
                    "Name a key of the plan table, such as plan.prefetch, or job.batch.");
  }
  if (options.margin.value_or(0) < 0)
    throw bad_input("--margin", "it is negative", "Give a size such as 1GiB, or 0.");
  if (options.target && !(*options.target > 0 && std::isfinite(*options.target)))
    throw bad_input("--target", "it is not a speed", "Give tokens a second as a number above 0, such as 10.");
  planner::Aims aims{.margin = options.margin, .kept = options.keep};
  aims.throughput = options.goal == Goal::throughput && !aims.keeps("job.batch");
  return aims;
}

planner::Effort effort_of(const Progress& progress) {
  planner::Effort effort;
  if (progress) effort.progress = [progress](double done) { return progress(done, "Searching"); };
  return effort;
}

}  // namespace spillcast

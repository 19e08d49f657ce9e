#include "api/detail/plan_settings.hpp"

#include "api/detail/scenario_of.hpp"

namespace spillcast {

Question whole_question(const Scenario& scenario) {
  Question question;
  for (KeyValue& setting : to_settings(scenario))
    question.settings.push_back({std::move(setting.key), std::move(setting.value)});
  return question;
}

Scenario whole_scenario(const Question& whole) {
  Scenario scenario = scenario_of(whole);
  if (!scenario.given("job.sequence")) scenario.job.sequence = 0;
  return scenario;
}

}  // namespace spillcast

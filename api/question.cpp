#include "api/question.hpp"

#include "api/detail/scenario_of.hpp"
#include "sim/here/here.hpp"

namespace spillcast {

Scenario scenario_of(const Question& question, ModelIs model) {
  std::vector<KeyValue> settings;
  settings.reserve(question.settings.size());
  for (const Setting& setting : question.settings) {
    settings.push_back({setting.key, setting.value, setting.source});
  }
  const Detection found = question.here ? detect_machine(this_system()) : Detection{};
  settings.insert(settings.end(), found.settings.begin(), found.settings.end());
  Scenario scenario = read_scenario(question.file, settings, model);
  // They are all about GPUs that were passed over.
  if (scenario.machine.says_no_gpu()) {
    scenario.warnings.insert(scenario.warnings.end(), found.warnings.begin(), found.warnings.end());
  }
  return scenario;
}

Setting parse_setting(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string key(trim(std::string_view(assignment).substr(0, equals)));
  if (equals == std::string::npos || key.empty()) {
    throw bad_input("--set", in_quotes(assignment) + " is not KEY=VALUE",
                    "Write it as --set machine.ram=64GiB.");
  }
  return {key, assignment.substr(equals + 1), "--set " + key};
}

std::string to_toml(const Question& question) {
  return to_toml(scenario_of(question, ModelIs::optional));
}

std::string to_json(const Question& question) {
  return to_json(to_value(scenario_of(question, ModelIs::optional)));
}

std::vector<Setting> to_settings(const Question& question) {
  std::vector<Setting> settings;
  for (KeyValue& setting : to_settings(scenario_of(question, ModelIs::optional))) {
    settings.push_back({std::move(setting.key), std::move(setting.value)});
  }
  return settings;
}

std::string to_flags(const Question& question) {
  return to_flags(scenario_of(question, ModelIs::optional));
}

}  // namespace spillcast

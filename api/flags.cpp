#include "api/flags.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sim/policies/engines/command_line.hpp"
#include "sim/scenario/keys.hpp"

namespace spillcast {

std::vector<Setting> short_keys() {
  std::vector<Setting> keys;
  for (const ScenarioKey& key : scenario_keys()) {
    if (!key.flag.empty()) keys.push_back({std::string(key.name), std::string(key.flag)});
  }
  return keys;
}

std::string set_flags(const std::vector<Setting>& settings) {
  std::vector<std::string> flags;
  flags.reserve(settings.size());
  for (const Setting& setting : settings)
    flags.push_back("--set " + shell_quoted(setting.key + "=" + setting.value));
  return join(flags, " ");
}

std::vector<Setting> settings_of(const Remedy& remedy) {
  const CommandLine line = command_line_of({.args = TypedName{remedy.flags}});
  std::vector<Setting> settings;
  for (const std::string& word : line.words) {
    if (word != "--set") settings.push_back(parse_setting(word));
  }
  return settings;
}

double parse_speed(std::string_view typed, const std::string& where) {
  const std::string text = lower_case(trim(typed));
  double speed = 0;
  const char* unit = std::from_chars(text.data(), text.data() + text.size(), speed).ptr;
  const std::vector<std::string_view> units = split(" t/s tok/s tokens/s samples/s", ' ');
  if (speed > 0 && std::isfinite(speed) && std::ranges::count(units, trim(unit)) > 0) return speed;
  throw bad_input(where, in_quotes(typed) + " is not a speed",
                  "Give tokens a second as a number above 0, such as 10.");
}

}  // namespace spillcast

#include "api/remedy_settings.hpp"

#include "sim/policies/engines/command_line.hpp"

namespace spillcast {

std::vector<Setting> settings_of(const Remedy& remedy) {
  const CommandLine line = command_line_of({.args = TypedName{remedy.flags}});
  std::vector<Setting> settings;
  for (const std::string& word : line.words) {
    if (word != "--set") settings.push_back(parse_setting(word));
  }
  return settings;
}

}  // namespace spillcast

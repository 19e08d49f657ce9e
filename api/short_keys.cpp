#include "api/short_keys.hpp"

#include "sim/scenario/keys.hpp"

namespace spillcast {

std::vector<Setting> short_keys() {
  std::vector<Setting> keys;
  for (const ScenarioKey& key : scenario_keys()) {
    if (!key.flag.empty()) keys.push_back({std::string(key.name), std::string(key.flag)});
  }
  return keys;
}

}  // namespace spillcast

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// All that is known of one key. Files, flags and the writers go through this one table.
struct ScenarioKey {
  /// "machine.ram"
  std::string_view name;
  void (*read)(const Field& field, Scenario& scenario);
  /// Null where there is nothing to say.
  Value (*write)(const Scenario& scenario);
  /// Its short form on the command line, if any: "--ram".
  std::string_view flag = {};
  /// Where set and true, the key is written only if it was given.
  bool (*is_default)(const Scenario& scenario) = nullptr;
};

/// Grouped by table.
std::span<const ScenarioKey> scenario_keys();

std::optional<std::size_t> find_key(std::string_view name);

}  // namespace spillcast

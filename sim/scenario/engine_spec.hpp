#pragma once

#include <compare>
#include <optional>

#include "base/value.hpp"
#include "sim/model/model_choice.hpp"

namespace spillcast {

struct Month {
  int year = 0;
  int month = 0;

  auto operator<=>(const Month&) const = default;
};

struct EngineConfig {
  /// An object.
  Value value;
  std::string where;
};

/// The `engine` table of a scenario.
struct EngineSpec {
  /// Empty where the scenario has a plan instead.
  std::optional<TypedName> name;
  /// As typed for a shell.
  std::optional<TypedName> args;
  std::optional<EngineConfig> config;
  /// Of the build. Empty is the newest.
  std::optional<Month> date;

  /// Whether the build has a change that was made in that month.
  bool since(int year, int month) const { return !date || *date >= Month{year, month}; }
};

}  // namespace spillcast

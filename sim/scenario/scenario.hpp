#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/field.hpp"
#include "sim/model/model_choice.hpp"
#include "sim/scenario/engine_spec.hpp"
#include "sim/scenario/job.hpp"
#include "sim/scenario/machine_spec.hpp"
#include "sim/scenario/plan.hpp"

namespace spillcast {

inline constexpr int scenario_version = 1;

/// One question: this machine, this model, this job, run this way.
struct Scenario {
  MachineSpec machine;
  ModelChoice model;
  /// Defaults are filled in. The counts that its kind does not use are 0.
  Job job;
  Plan plan;
  EngineSpec engine;
  /// About keys that were given and have no effect.
  std::vector<std::string> warnings;
  /// What was read from the system and kept: "cpu_cores = 16".
  std::vector<std::string> detected;
  /// Indexed as `scenario_keys()`.
  std::bitset<128> given_keys;

  /// Whether the user set a key such as "job.prompt".
  bool given(std::string_view key) const;
  /// For a value that follows from what the user said, so that no report calls it a default.
  void mark_given(std::string_view key);
};

/// One key as typed on a command line. `source` is what an error should name; the key itself if empty.
struct KeyValue {
  std::string key;
  std::string value;
  std::string source = {};
  /// For a setting read from the system: it is dropped if the user gave any of these keys.
  std::vector<std::string> yields_to = {};
};

/// An engine's flags may name the model, so with an engine it is always optional here.
enum class ModelIs : std::uint8_t { required, optional };

/// Reads a TOML or JSON file, if one is named, and then the settings. Later ones override earlier ones.
Scenario read_scenario(const std::string& file, std::span<const KeyValue> settings,
                       ModelIs model = ModelIs::required);

/// The same, for a scenario inside another document. Relative paths start from `folder`.
Scenario read_scenario(const Field& document, const std::string& folder, std::span<const KeyValue> settings,
                       ModelIs model = ModelIs::required);

// The writers take the members as they are now, and `read_scenario` gives the same scenario back.

/// For `to_json`. A model's path is made absolute, so the document may be saved anywhere.
Value to_value(const Scenario& scenario);
std::string to_toml(const Scenario& scenario);
std::vector<KeyValue> to_settings(const Scenario& scenario);
/// Quoted for a POSIX shell: "--gpu rtx-4090 --set plan.prefetch=2".
std::string to_flags(const Scenario& scenario);

}  // namespace spillcast

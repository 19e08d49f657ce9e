#pragma once

#include <memory>

#include "sim/events/simulate.hpp"
#include "sim/machine/build_machine.hpp"
#include "sim/model/model.hpp"
#include "sim/policies/engines/engine.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// A scenario with its model and machine looked up. Copy it and change the job or the plan to try another.
struct Situation {
  Scenario scenario;
  std::shared_ptr<const Model> model;
  BuiltMachine built;

  const Machine& machine() const { return built.machine; }
  /// Null for a plan.
  const Engine* engine() const;
  EngineRequest engine_request() const { return {scenario, model, built.machine}; }
};

class ModelShelf;

Situation situation_of(Scenario scenario);
/// For many scenarios that share models.
Situation situation_of(Scenario scenario, ModelShelf& models);

/// A schedule for a situation, and how it would run.
struct Forecast {
  Schedule schedule;
  bool fits = false;
  /// One for each phase. Empty where it does not fit.
  std::vector<PhaseTiming> timings;
  /// Choices that the policy made on the user's behalf, a sentence each.
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;
  /// Why an engine would not start, where that is not simply a memory that is short.
  std::string refusal;
  /// Where an engine has its own rule for it.
  std::optional<std::int64_t> max_context;

  Account total() const;
  /// The first of that name, or null where the job has none.
  const PhaseTiming* timing_of(std::string_view phase) const;
};

Forecast forecast(const Situation& situation);
/// Whether `forecast` would fit, without simulating.
bool forecast_fits(const Situation& situation);
/// For a schedule that was saved earlier.
Forecast forecast(const Situation& situation, Schedule schedule);

/// The longest sequence that would fit, up to the length that the model was trained for.
std::int64_t max_context(const Situation& situation, const Forecast& forecast);

}  // namespace spillcast

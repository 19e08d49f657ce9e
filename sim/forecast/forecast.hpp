#pragma once

#include <memory>

#include "sim/events/simulate.hpp"
#include "sim/machine/build_machine.hpp"
#include "sim/model/model.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// A scenario with its model and machine looked up. Copy it and change the job or the plan to try another.
struct Setup {
  Scenario scenario;
  std::shared_ptr<const Model> model;
  BuiltMachine built;

  const Machine& machine() const { return built.machine; }
};

Setup set_up(Scenario scenario);

/// A schedule for a setup, and how it would run.
struct Forecast {
  Schedule schedule;
  bool fits = false;
  /// One for each phase. Empty where it does not fit.
  std::vector<PhaseTiming> timings;
  /// Choices that the policy made on the user's behalf, a sentence each.
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;

  Account total() const;
  /// Null where the job has no such phase.
  const PhaseTiming* timing_of(std::string_view phase) const;
};

Forecast forecast(const Setup& setup);
/// Whether `forecast` would fit, without simulating.
bool forecast_fits(const Setup& setup);
/// For a schedule that was saved earlier.
Forecast forecast(const Setup& setup, Schedule schedule);

/// The longest sequence that would fit, up to the length that the model was trained for.
std::int64_t max_context(const Setup& setup, const Forecast& forecast);

}  // namespace spillcast

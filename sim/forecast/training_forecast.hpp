#pragma once

#include "sim/forecast/forecast.hpp"
#include "sim/policies/training/training_step.hpp"

namespace spillcast {

/// `training_step` with its operations timed.
TrainingStep timed_training_step(const Graph& forward, const Job& job, const Machine& machine, bool sharded);

/// The fastest of the schedules that a train job's plan allows.
Forecast forecast_training(const Situation& situation);
bool training_fits(const Situation& situation);

}  // namespace spillcast

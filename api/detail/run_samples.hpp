#pragma once

#include "api/detail/run_plan.hpp"
#include "base/value.hpp"
#include "executor/samples/execute_network.hpp"

namespace spillcast {

/// The question's scenario. Where it gives no job.kind, the options say whether it trains.
Scenario scenario_for(const Question& question, const RunOptions& options);

/// Throws bad input for a job that cannot be executed, and for options that do not go with it.
void check_sample_options(const Situation& situation, const RunOptions& options);

/// Throws bad input unless a saved schedule's graph is the job's own, whatever it recomputes.
void check_saved_training(const Situation& situation, const Graph& saved, const std::string& where);

/// Checks the data and the weights, and then trains a network or runs it forward. It fills in the rest of
/// `network` from `options`.
Measurement run_samples(const RunPlan& plan, const SampleOptions& options, NetworkOptions network,
                        RunResult& result, Status& status);

/// Adds the keys of `run --json`.
void add_to_value(const SampleResult& samples, Value& object);

}  // namespace spillcast

#pragma once

#include <optional>

#include "api/run.hpp"
#include "executor/run/execute.hpp"
#include "executor/text/tokenizer.hpp"
#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// All that is settled before a run does any work.
struct RunPlan {
  Situation situation;
  Forecast forecast;
  /// One for each sequence.
  std::vector<Tokens> prompts;
  std::optional<Tokenizer> tokenizer;
};

/// Fills in this machine's device, GPU, cores and free memory where the scenario is silent.
void describe_this_machine(Scenario& scenario);

/// Throws bad input for whatever cannot be run, unless it is only that it does not fit.
RunPlan plan_run(const Question& question, const RunOptions& options);

}  // namespace spillcast

#pragma once

#include <string>

#include "api/plan.hpp"
#include "traces/trace.hpp"

namespace spillcast {

/// Files to write. An empty path writes nothing.
struct PredictOutputs {
  std::string trace;
  std::string schedule;
};

/// Throws `Error` on bad input. A job that does not fit is an answer, not an error.
Prediction predict(const Question& question, const PredictOutputs& outputs = {},
                   const std::vector<UserFigure>& measurements = {});

// The rest is not installed.

/// What `predict --best` does.
Prediction predict_best(const Question& question, const PlanOptions& search, const PredictOutputs& outputs,
                        const std::vector<UserFigure>& measurements = {});

struct TracedPrediction {
  Prediction prediction;
  /// Empty where the job does not fit.
  Trace trace;
};

/// The trace holds the first passes of the job, as many as have `step_limit` steps, and at least one a phase.
TracedPrediction predict_with_trace(const Question& question, std::int64_t step_limit);

}  // namespace spillcast

#include "api/predict.hpp"

#include <fmt/format.h>

#include "api/detail/describe.hpp"
#include "api/detail/output_paths.hpp"
#include "api/detail/scenario_of.hpp"
#include "sim/schedule/schedule_file.hpp"
#include "sim/schedule/schedule_trace.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {

Prediction predict(const Question& question, const PredictOutputs& outputs,
                   const std::vector<UserFigure>& measurements) {
  const Situation situation = situation_of(scenario_of(question));
  check_output_paths({outputs.trace, outputs.schedule}, {question.file}, situation);
  const Forecast result = forecast(situation);
  Prediction prediction = describe(situation, result);
  for (const UserFigure& measurement : measurements) {
    prediction.measured.push_back(judge(measurement, situation, result));
  }
  if (!result.fits) {
    if (!outputs.trace.empty() || !outputs.schedule.empty()) {
      prediction.warnings.emplace_back("no trace or schedule was written, since the job does not fit");
    }
    return prediction;
  }
  if (!outputs.schedule.empty()) write_schedule(result.schedule, outputs.schedule);
  if (!outputs.trace.empty()) {
    const Trace trace = predicted_trace(situation, result, max_traced_steps);
    if (trace.info().truncated) {
      prediction.warnings.push_back(
          fmt::format("the trace stops at the limit of {} steps", max_traced_steps));
    }
    write_trace(trace, outputs.trace);
  }
  return prediction;
}

Prediction predict_best(const Question& question, const PlanOptions& search, const PredictOutputs& outputs,
                        const std::vector<UserFigure>& measurements) {
  // The planned question no longer names the scenario's file.
  check_output_paths({outputs.trace, outputs.schedule}, {question.file});
  return predict(with_best_plan(question, search), outputs, measurements);
}

TracedPrediction predict_with_trace(const Question& question, std::int64_t step_limit) {
  const Situation situation = situation_of(scenario_of(question));
  const Forecast result = forecast(situation);
  return {describe(situation, result),
          result.fits ? predicted_trace(situation, result, step_limit) : Trace{}};
}

}  // namespace spillcast

#include "profiler/run_score/run_prediction.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace spillcast {
namespace {

void leave_out_context(const Machine& machine, std::vector<Estimate>& figures) {
  if (machine.gpus.empty() || machine.gpus.front().memory.budget) return;
  const auto context = static_cast<double>(machine.gpus.front().memory.runtime);
  for (Estimate& figure : figures) {
    if (figure.key != "peak_gpu_bytes") continue;
    for (double* bytes : {&figure.value, &figure.low, &figure.high}) *bytes = std::max(0.0, *bytes - context);
  }
}

RunPrediction predict_or_throw(const PublishedRun& run, const Situation& situation, const Scatter& scatter) {
  const Forecast result = forecast(situation);
  RunPrediction prediction{.fits = result.fits, .figures = figures_of(situation, result, scatter)};
  leave_out_context(situation.machine(), prediction.figures);
  if (!result.fits) return prediction;
  prediction.bottleneck = name_of(bottleneck_of(result.total()));
  for (const MeasuredFigure& measured : run.measured) {
    find_figure(prediction.figures, measured.key, "measured");
    prediction.accounts.push_back(account_behind(measured.key, result));
  }
  return prediction;
}

}  // namespace

RunPrediction predict_run(const PublishedRun& run, const Situation& situation, const Scatter& scatter) {
  try {
    return predict_or_throw(run, situation, scatter);
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

std::vector<RunPrediction> predict_runs(const std::vector<PublishedRun>& runs) {
  std::vector<RunPrediction> predictions(runs.size());
  for_each_index(runs.size(), [&](std::size_t index) {
    const PublishedRun& run = runs[index];
    predictions[index] = run.situation ? predict_run(run, *run.situation) : RunPrediction{run.problem};
  });
  return predictions;
}

}  // namespace spillcast

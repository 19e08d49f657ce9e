#pragma once

#include "profiler/run_score/published_runs.hpp"
#include "sim/forecast/figures.hpp"

namespace spillcast {

/// A published run as the model sees it.
struct RunPrediction {
  /// Why there is no prediction.
  std::string problem;
  bool fits = false;
  /// `peak_gpu_bytes` leaves out the CUDA context, as published figures do.
  std::vector<Estimate> figures;
  std::string bottleneck;
  /// The time behind each measured figure. Empty where it does not fit.
  std::vector<Account> accounts;
};

/// `situation` is the run's own, or a copy with other constants.
RunPrediction predict_run(const PublishedRun& run, const Situation& situation,
                          const Scatter& scatter = fitted_scatter());

/// One for each run, on all cores.
std::vector<RunPrediction> predict_runs(const std::vector<PublishedRun>& runs);

}  // namespace spillcast

#pragma once

#include "api/prediction.hpp"
#include "sim/forecast/figures.hpp"
#include "traces/trace.hpp"

namespace spillcast {

/// A forecast in the user's terms.
Prediction describe(const Situation& situation, const Forecast& forecast);
/// The same without the remedies, which take a search, and the sketch.
Prediction describe_briefly(const Situation& situation, const Forecast& forecast);

std::vector<Figure> to_figures(const std::vector<Estimate>& estimates);

/// The first iterations of a forecast that fits, up to `step_limit` steps.
Trace predicted_trace(const Situation& situation, const Forecast& forecast, std::int64_t step_limit);

/// Whether a measurement is normal for the situation and, if not, why it might be so.
MeasuredVerdict judge(const UserFigure& measurement, const Situation& situation, const Forecast& forecast);

// The parts of `describe`.

std::vector<MemoryUse> memory_uses(const Situation& situation, const Forecast& forecast);
std::string verdict_of(const Situation& situation, const Forecast& forecast,
                       const std::vector<MemoryUse>& memory);
std::string reason_of(const Situation& situation, const Forecast& forecast);
StepSketch sketch_of(const Forecast& forecast);
/// The index of the phase that takes longest.
std::size_t longest_phase(const Forecast& forecast);

}  // namespace spillcast

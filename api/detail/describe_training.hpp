#pragma once

#include "api/prediction.hpp"
#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// "an adam step over 64 samples in 4 passes"
std::string training_work(const Situation& situation);

/// "of the activations, 1.2 GiB are offloaded and 3.4 GiB are computed again", or nothing where all stay.
std::string activation_fate(const Schedule& schedule);

/// Leaves "activations" what is saved for the backward pass. The rest of the scratch space becomes "buffers".
void split_scratch(const Schedule& schedule, MemoryUse& first);

void add_training_assumptions(const Situation& situation, const Forecast& forecast,
                              std::vector<std::string>& sentences);
void add_training_warnings(const Situation& situation, const Forecast& forecast,
                           std::vector<std::string>& warnings);

/// What the step spends beside its passes' own arithmetic: recomputing, the data set, exchanges, the update.
std::string training_overheads(const Forecast& forecast);

}  // namespace spillcast

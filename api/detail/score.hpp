#pragma once

#include <map>

#include "api/validate_runs.hpp"
#include "base/value.hpp"
#include "profiler/error_summary.hpp"
#include "profiler/run_score/run_prediction.hpp"

namespace spillcast {

/// One score for each named set of errors.
std::vector<Score> scores_of(const std::map<std::string, std::vector<GroupedError>>& sets);
void add_figures(const Score& score, Value& object);
Value to_value(const std::vector<Score>& scores);

RunValidation score_runs(const std::vector<PublishedRun>& runs,
                         const std::vector<RunPrediction>& predictions);

}  // namespace spillcast

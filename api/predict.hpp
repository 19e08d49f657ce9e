#pragma once

#include <string>

#include "api/prediction.hpp"
#include "api/question.hpp"

namespace spillcast {

/// Files to write. An empty path writes nothing.
struct PredictOutputs {
  std::string trace;
  std::string schedule;
};

/// Throws `Error` on bad input. A job that does not fit is an answer, not an error.
Prediction predict(const Question& question, const PredictOutputs& outputs = {});

}  // namespace spillcast

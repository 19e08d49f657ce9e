#pragma once

#include "api/question.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// For api/ alone: this header is not installed.
Scenario scenario_of(const Question& question, ModelIs model = ModelIs::required);

}  // namespace spillcast

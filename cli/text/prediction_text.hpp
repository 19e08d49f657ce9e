#pragma once

#include <string>

#include "api/prediction.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// The report of `spillcast predict`. The warnings are left for standard error.
std::string prediction_text(const Prediction& prediction, const Terminal& terminal);

}  // namespace spillcast

#pragma once

#include <string>

#include "api/validate_runs.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

// The reports of `spillcast validate`. The rows that could not be read are left for standard error.

std::string validation_text(const Validation& validation, const Terminal& terminal);
std::string validation_text(const RunValidation& validation, const Terminal& terminal);

}  // namespace spillcast

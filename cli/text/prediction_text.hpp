#pragma once

#include <string>
#include <vector>

#include "api/prediction.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// The report of `spillcast predict`. The warnings are left for standard error.
std::string prediction_text(const Prediction& prediction, const Terminal& terminal);

// Its parts, for other reports.

std::string headline(const Prediction& prediction, const Terminal& terminal);
/// How fast it is, what limits it, and the memory that it takes.
std::string speed_sections(const Prediction& prediction, const Terminal& terminal);
std::string assumptions_section(const std::vector<std::string>& assumptions, const Terminal& terminal);
/// How sure that is, and what was assumed.
std::string caveat_sections(const Prediction& prediction, const Terminal& terminal);

}  // namespace spillcast

#pragma once

#include <string>

#include "api/prediction.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

// The parts of `prediction_text`, for reports that hold a prediction.

/// Nothing where `body` is empty.
std::string section(const std::string& title, const std::string& body, const Terminal& terminal,
                    const std::string& aside = {});
std::string headline(const Prediction& prediction, const Terminal& terminal);
/// How fast it is, what limits it, and the memory that it takes.
std::string speed_sections(const Prediction& prediction, const Terminal& terminal);
/// How sure that is, and what was assumed.
std::string caveat_sections(const Prediction& prediction, const Terminal& terminal);

}  // namespace spillcast

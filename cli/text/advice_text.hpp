#pragma once

#include "api/plan.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// Whole lines: a table of the upgrades that gain, one line for all that do not, and the other sentences.
std::string advice_text(const std::vector<Advice>& advice, const Terminal& terminal);

}  // namespace spillcast

#pragma once

#include "api/sweep.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// A row for each point, with machines in the order of their ranks, and under them the best.
std::string sweep_text(const Sweep& sweep, const Terminal& terminal);

}  // namespace spillcast

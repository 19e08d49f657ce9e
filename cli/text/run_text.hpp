#pragma once

#include <string>

#include "api/run.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// The report of a run that fitted: the continuation or the losses, then measured beside predicted, then the
/// causes.
std::string run_text(const RunResult& result, const RunOptions& options, const Terminal& terminal);

}  // namespace spillcast

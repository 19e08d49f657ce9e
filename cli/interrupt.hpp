#pragma once

#include "api/progress.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// Draws `bar`, and from now on turns Ctrl-C and SIGTERM into a request to stop.
Progress interruptible_progress(ProgressBar& bar);

}  // namespace spillcast

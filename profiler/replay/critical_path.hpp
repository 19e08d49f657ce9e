#pragma once

#include "profiler/replay/dependencies.hpp"
#include "traces/trace_profile.hpp"

namespace spillcast::replay {

/// Follows the gates back from the last activity of the recording's window to its start.
CriticalPath critical_path_of(const Recording& recording, const Dependencies& graph, int top);

}  // namespace spillcast::replay

#pragma once

#include <vector>

#include "profiler/timeline/timeline_index.hpp"

namespace spillcast {

TraceSummary summarise(const TimelineIndex& index, Interval range);

/// By lane.
std::vector<LaneTotals> totals_in(const TimelineIndex& index, Interval range);

}  // namespace spillcast

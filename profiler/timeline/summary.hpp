#pragma once

#include <vector>

#include "profiler/timeline/timeline_index.hpp"

namespace spillcast {

Exposure exposure_in(const TimelineIndex& index, Interval range);
TraceSummary summarise(const TimelineIndex& index, Interval range);

/// By lane.
std::vector<LaneTotals> totals_in(const TimelineIndex& index, Interval range);

}  // namespace spillcast

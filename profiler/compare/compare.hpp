#pragma once

#include "profiler/timeline/timeline_index.hpp"
#include "traces/comparison.hpp"

namespace spillcast {

Comparison compare_indexed(const TimelineIndex& predicted, const TimelineIndex& measured);

}  // namespace spillcast

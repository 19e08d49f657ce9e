#pragma once

#include <vector>

#include "traces/trace.hpp"

namespace spillcast {

/// Of spans that start together, empty ones come first, and then the longest, so that a span comes before
/// those that it encloses.
void sort_by_start(std::vector<SpanId>& spans, const Trace& trace);

/// Each lane's spans, in that order.
std::vector<std::vector<SpanId>> spans_by_lane(const Trace& trace);

}  // namespace spillcast

#pragma once

#include <vector>

#include "traces/trace.hpp"

namespace spillcast {

/// Each lane's spans in order of start. Of those that start together, empty ones come first, and then the
/// longest, so that a span comes before those that it encloses.
std::vector<std::vector<SpanId>> spans_by_lane(const Trace& trace);

}  // namespace spillcast

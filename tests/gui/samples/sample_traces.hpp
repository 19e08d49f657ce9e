#pragma once

#include "traces/trace.hpp"

namespace spillcast::gui {

inline constexpr Nanoseconds ms = 1'000'000;
inline constexpr LaneId compute_lane = 0;
inline constexpr LaneId copy_lane = 1;

/// Four layers. Each has a copy of 100 MB, over a link of 20 GB/s, and then 4 ms of compute. The copies run
/// back to back, so with `copy_time` = 10 ms:
///
///   compute            [10 14]     [20 24]     [30 34]     [40 44]
///   copies    [0    10][10     20][20      30][30      40]
///
/// Layer N's copy is span 2N, and its compute is span 2N + 1. One counter, "GPU memory", holds 1 GiB of 4.
Trace streamed_trace(TraceOrigin origin, Nanoseconds copy_time = 10 * ms);

/// One lane of that kind, with a span named "work" for each interval.
Trace trace_of_intervals(const std::vector<Interval>& intervals, LaneKind kind = LaneKind::compute);

}  // namespace spillcast::gui

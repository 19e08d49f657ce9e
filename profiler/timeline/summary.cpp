#include "profiler/timeline/summary.hpp"

#include <algorithm>

namespace spillcast {
namespace {

using Intervals = std::vector<Interval>;

/// Its length is negative if the span lies outside.
Interval part_in(const Trace& trace, SpanId span, Interval range) {
  return {std::max(trace.start(span), range.start), std::min(trace.end(span), range.end)};
}

/// Adds an interval that starts no earlier than the last one.
void extend(Intervals& intervals, Interval next) {
  if (next.end <= next.start) return;
  if (intervals.empty() || next.start > intervals.back().end) return intervals.push_back(next);
  intervals.back().end = std::max(intervals.back().end, next.end);
}

/// When any lane of the wanted kinds is busy.
Intervals busy_intervals(const TimelineIndex& index, Interval range, bool (*wanted)(LaneKind)) {
  const Trace& trace = index.trace();
  Intervals busy;
  for (LaneId lane = 0; lane < std::ssize(trace.lanes()); ++lane) {
    if (!wanted(trace.lane(lane).kind)) continue;
    Intervals merged;
    auto earlier = busy.begin();
    for (const SpanId span : index.spans_near(lane, range)) {
      const Interval part = part_in(trace, span, range);
      while (earlier != busy.end() && earlier->start < part.start) extend(merged, *earlier++);
      extend(merged, part);
    }
    while (earlier != busy.end()) extend(merged, *earlier++);
    busy = std::move(merged);
  }
  return busy;
}

Nanoseconds length_of(const Intervals& intervals) {
  Nanoseconds length = 0;
  for (const Interval& interval : intervals) length += interval.length();
  return length;
}

void add_share(Totals& totals, const Trace& trace, SpanId span, double share) {
  ++totals.spans;
  totals.seconds += share * to_seconds(trace.duration(span));
  totals.bytes += share * static_cast<double>(trace.bytes(span));
  totals.flops += share * trace.flops(span);
}

}  // namespace

TraceSummary summarise(const TimelineIndex& index, Interval range) {
  const Intervals compute = busy_intervals(index, range, is_compute);
  const Intervals copies = busy_intervals(index, range, is_copy);
  TraceSummary summary{range, length_of(compute), length_of(copies)};
  auto cover = compute.begin();
  for (Interval rest : copies) {
    for (; cover != compute.end() && cover->start < rest.end; ++cover) {
      extend(summary.exposed, {rest.start, cover->start});
      extend(summary.hidden, {std::max(rest.start, cover->start), std::min(rest.end, cover->end)});
      rest.start = std::max(rest.start, cover->end);
      if (cover->end > rest.end) break;  // It may cover the next copy too.
    }
    extend(summary.exposed, rest);
  }
  if (summary.copy_busy > 0) {
    summary.overlap = static_cast<double>(length_of(summary.hidden)) / static_cast<double>(summary.copy_busy);
  }
  return summary;
}

std::vector<LaneTotals> totals_in(const TimelineIndex& index, Interval range) {
  const Trace& trace = index.trace();
  std::vector<LaneTotals> lanes(trace.lanes().size());
  for (LaneId lane = 0; lane < std::ssize(lanes); ++lane) {
    LaneTotals& totals = lanes[lane];
    Nanoseconds counted_until = range.start;
    for (const SpanId span : index.spans_near(lane, range)) {
      const Interval part = part_in(trace, span, range);
      const Nanoseconds duration = trace.duration(span);
      if (part.end < part.start || (part.end == part.start && duration > 0)) continue;
      const double share =
          duration == 0 ? 1 : static_cast<double>(part.length()) / static_cast<double>(duration);
      add_share(totals.all, trace, span, share);
      add_share(totals.by_role[static_cast<std::size_t>(trace.label(span).role)], trace, span, share);
      totals.busy += std::max<Nanoseconds>(0, part.end - std::max(part.start, counted_until));
      counted_until = std::max(counted_until, part.end);
    }
  }
  return lanes;
}

}  // namespace spillcast

#include "profiler/timeline/summary.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "profiler/replay/recording.hpp"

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

/// In pairs, so that many lists cost little more than a few. It may empty them.
Intervals union_of(std::span<Intervals> lists) {
  if (lists.size() < 2) return lists.empty() ? Intervals() : std::move(lists[0]);
  const Intervals first = union_of(lists.first(lists.size() / 2));
  Intervals merged;
  auto earlier = first.begin();
  for (const Interval& next : union_of(lists.subspan(lists.size() / 2))) {
    while (earlier != first.end() && earlier->start < next.start) extend(merged, *earlier++);
    extend(merged, next);
  }
  while (earlier != first.end()) extend(merged, *earlier++);
  return merged;
}

Intervals without(const Intervals& all, const Intervals& covers) {
  Intervals left;
  auto cover = covers.begin();
  for (Interval rest : all) {
    for (; cover != covers.end() && cover->start < rest.end; ++cover) {
      extend(left, {rest.start, cover->start});
      rest.start = std::max(rest.start, cover->end);
      if (cover->end > rest.end) break;  // It may cover the next one too.
    }
    extend(left, rest);
  }
  return left;
}

/// When any of the lanes is busy.
Intervals busy_intervals(const TimelineIndex& index, Interval range, const std::vector<LaneId>& lanes) {
  std::vector<Intervals> lists;
  for (const LaneId lane : lanes) {
    Intervals& busy = lists.emplace_back();
    for (const SpanId span : index.spans_near(lane, range)) extend(busy, part_in(index.trace(), span, range));
  }
  return union_of(lists);
}

struct GpuLanes {
  std::vector<LaneId> compute;
  std::vector<LaneId> link;
};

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

struct Activity {
  Intervals compute;
  Intervals copies;
  Exposure exposure;
};

/// A copy over a link hides behind its own GPU or a CPU, and one of a disk behind any compute.
Activity sort_activity(const TimelineIndex& index, Interval range) {
  std::map<std::pair<std::int32_t, std::int32_t>, GpuLanes> gpus;
  std::vector<LaneId> cpu_lanes;
  std::vector<LaneId> disk_lanes;
  for (LaneId id = 0; id < std::ssize(index.trace().lanes()); ++id) {
    const Lane& lane = index.trace().lane(id);
    switch (lane.kind) {
      case LaneKind::compute: gpus[replay::place_of(lane)].compute.push_back(id); break;
      case LaneKind::copy_to_device:
      case LaneKind::copy_to_host: gpus[replay::place_of(lane)].link.push_back(id); break;
      case LaneKind::cpu_compute: cpu_lanes.push_back(id); break;
      case LaneKind::disk_read:
      case LaneKind::disk_write: disk_lanes.push_back(id); break;
      default: break;
    }
  }

  const Intervals on_cpus = busy_intervals(index, range, cpu_lanes);
  std::vector<Intervals> computing{on_cpus};
  std::vector<Intervals> copying{busy_intervals(index, range, disk_lanes)};
  Exposure exposure{std::vector<Intervals>(1), std::vector<std::size_t>(index.trace().lanes().size())};
  for (const auto& [place, lanes] : gpus) {
    computing.push_back(busy_intervals(index, range, lanes.compute));
    if (lanes.link.empty()) continue;
    copying.push_back(busy_intervals(index, range, lanes.link));
    for (const LaneId lane : lanes.link) exposure.path_of_lane[lane] = exposure.by_path.size();
    exposure.by_path.push_back(without(without(copying.back(), computing.back()), on_cpus));
  }
  Intervals compute = union_of(computing);
  exposure.by_path.front() = without(copying.front(), compute);
  return {std::move(compute), union_of(copying), std::move(exposure)};
}

}  // namespace

Exposure exposure_in(const TimelineIndex& index, Interval range) {
  return sort_activity(index, range).exposure;
}

TraceSummary summarise(const TimelineIndex& index, Interval range) {
  Activity activity = sort_activity(index, range);
  TraceSummary summary{range, length_of(activity.compute), length_of(activity.copies)};
  summary.exposed = union_of(activity.exposure.by_path);
  const Nanoseconds hidden = length_of(without(activity.copies, summary.exposed));
  if (summary.copy_busy > 0) {
    summary.overlap = static_cast<double>(hidden) / static_cast<double>(summary.copy_busy);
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

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "profiler/findings/pinned_rate.hpp"
#include "traces/lane_order.hpp"

namespace spillcast::replay {

Fix prefetch_pages(const Subject& subject, Timing& timing, Guessing guessing) {
  const Trace& trace = subject.trace;
  std::vector<std::vector<SpanId>> faults(subject.cards.size());
  for (const std::vector<SpanId>& lane : subject.recording.work) {
    for (const SpanId span : lane) {
      const bool unqueued = subject.graph.node_of[span] == no_node && subject.recording.device_of(span) >= 0;
      if (unqueued) faults[subject.recording.device_of(span)].push_back(span);
    }
  }
  // By GPU and migration: the time stalled and the bytes moved up to its end. A short pause is the next
  // fault.
  std::vector<std::vector<std::array<double, 2>>> sums(faults.size());
  for (std::size_t device = 0; device < faults.size(); ++device) {
    if (std::ssize(faults[device]) < many) faults[device].clear();
    sort_by_start(faults[device], trace);
    sums[device].emplace_back();
    Nanoseconds until = -max_trace_time;
    for (const SpanId span : faults[device]) {
      const Nanoseconds from = trace.start(span) <= until + longest_latency ? until : trace.start(span);
      until = std::max(until, trace.end(span));
      const auto [stalled, bytes] = sums[device].back();
      sums[device].push_back(
          {stalled + static_cast<double>(until - from), bytes + static_cast<double>(trace.bytes(span))});
    }
  }
  Fix fix;
  PinnedRate pinned(subject, guessing);
  std::int64_t count = 0;
  std::array<double, 2> total{};
  for (NodeId id = origin; id < std::ssize(timing.work); ++id) {
    const Node& node = subject.graph.nodes[id];
    const int device = node.work == WorkKind::kernel ? subject.recording.device_of(node.span) : -1;
    if (device < 0 || faults[device].empty()) continue;
    const auto place = [&](Nanoseconds time) {
      return std::ranges::partition_point(faults[device],
                                          [&](SpanId span) { return trace.start(span) < time; }) -
             faults[device].begin();
    };
    const std::ptrdiff_t first = place(node.start);
    const std::ptrdiff_t last = place(node.end);
    if (first == last) continue;
    const double stalled = std::min(timing.work[id], sums[device][last][0] - sums[device][first][0]);
    const double bytes = sums[device][last][1] - sums[device][first][1];
    timing.work[id] -=
        std::max(0.0, stalled - pinned.time(node.span, WorkKind::to_device, bytes, bytes > 0 ? stalled : 0));
    fix.add(node.span, stalled);
    count += last - first;
    total = {total[0] + stalled, total[1] + bytes};
  }
  fix.title = "Kernels stall on page faults";
  fix.evidence =
      fmt::format("{} of managed memory ({}) held up {} for {}.",
                  counted(count, "fault or migration", "faults and migrations"), size_text(total[1]),
                  counted(fix.count, "kernel", "kernels"), time_text(total[0]));
  fix.advice =
      "Call cudaMemPrefetchAsync on the data before the kernel that needs it, and mark what is only read "
      "with cudaMemAdviseSetReadMostly. If the data outgrows the GPU, copy it in parts from pinned memory.";
  fix.change =
      fmt::format("Managed pages reach {} at the link's full rate.", counted(fix.count, "kernel", "kernels"));
  pinned.explain(fix);
  return fix;
}

}  // namespace spillcast::replay

#include "profiler/replay/retime.hpp"

#include <algorithm>
#include <cmath>

#include "profiler/replay/hardware.hpp"
#include "traces/captions.hpp"

namespace spillcast::replay {
namespace {

/// Maps recorded times to replayed ones, along straight lines between known instants. Nesting survives it.
class Warp {
 public:
  void add(Nanoseconds recorded, Nanoseconds replayed) { knots_.emplace_back(recorded, replayed); }
  std::size_t size() const { return knots_.size(); }

  void finish() {
    std::ranges::stable_sort(knots_);
    for (std::size_t index = 1; index < knots_.size(); ++index) {
      knots_[index].second = std::max(knots_[index].second, knots_[index - 1].second);
    }
  }

  Nanoseconds operator()(Nanoseconds time) const {
    if (knots_.empty()) return time;
    const auto next = std::ranges::lower_bound(knots_, time, {}, &Knot::first);
    if (next == knots_.end()) return capped_sum(knots_.back().second, time - knots_.back().first);
    if (next == knots_.begin() || next->first == time) return capped_sum(next->second, time - next->first);
    const Knot& before = next[-1];
    const double slope =
        static_cast<double>(next->second - before.second) / static_cast<double>(next->first - before.first);
    return before.second + std::llround(slope * static_cast<double>(time - before.first));
  }

 private:
  using Knot = std::pair<Nanoseconds, Nanoseconds>;
  std::vector<Knot> knots_;
};

/// A thread follows its own points, and any other host lane the busiest thread of its rank. A GPU's lanes
/// follow its work.
class Warps {
 public:
  Warps(const Subject& subject, const std::vector<Interval>& times)
      : warps_(1 + subject.cards.size() + subject.graph.threads.size()),
        of_lane_(subject.trace.lanes().size()) {
    const Dependencies& graph = subject.graph;
    for (NodeId id = origin; id < std::ssize(times); ++id) {
      if (!graph.nodes[id].is_work()) continue;
      Warp& warp = warps_[1 + subject.recording.device_of(graph.nodes[id].span)];
      warp.add(graph.nodes[id].start, times[id].start);
      warp.add(graph.nodes[id].end, times[id].end);
    }
    std::map<std::int32_t, std::size_t> busiest;
    std::size_t next = 1 + subject.cards.size();
    for (const Thread& thread : graph.threads) {
      warps_[next].add(times[origin].start, times[origin].start);
      for (NodeId id = thread.first; id < thread.end; ++id)
        warps_[next].add(graph.nodes[id].end, times[id].end);
      std::size_t& leader = busiest.try_emplace(subject.trace.lane(thread.lane).rank, next).first->second;
      if (warps_[next].size() > warps_[leader].size()) leader = next;
      of_lane_[thread.lane] = next++;
    }
    fallback_ = subject.cards.empty() ? 0 : 1;
    for (LaneId lane = 0; lane < std::ssize(of_lane_); ++lane) {
      if (of_lane_[lane] != 0) continue;
      const auto leader = busiest.find(subject.trace.lane(lane).rank);
      const int device = subject.recording.device_of_lane[lane];
      of_lane_[lane] = device >= 0 ? 1 + device : leader != busiest.end() ? leader->second : fallback_;
    }
    for (Warp& warp : warps_) warp.finish();
  }

  const Warp& of_lane(LaneId lane) const { return warps_[of_lane_[lane]]; }
  const Warp& of_counters() const { return warps_[fallback_]; }

 private:
  std::vector<Warp> warps_;
  std::vector<std::size_t> of_lane_;
  std::size_t fallback_ = 0;
};

std::string as_pinned(std::string_view copy_name) {
  constexpr std::string_view word = "Pageable";
  std::string name(copy_name);
  const std::size_t place = name.find(word);
  return place == std::string::npos ? name : name.replace(place, word.size(), "Pinned");
}

void add_lanes(Trace& result, const Subject& subject, const WhatIf& what_if,
               const std::vector<bool>& copies_apart) {
  const std::optional<Gpu> gpu =
      what_if.gpu.empty() ? std::nullopt : std::optional(find_gpu(what_if.gpu, "machine.gpu"));
  if (gpu && !subject.cards.empty()) {
    result.info().device = gpu->name;
    for (TracedGpu& traced : result.info().gpus) traced.name = gpu->name;
  }
  std::int64_t unused_stream = 0;
  for (const Lane& lane : subject.trace.lanes())
    unused_stream = std::max(unused_stream, std::min<std::int64_t>(lane.stream, INT32_MAX) + 1);
  for (LaneId id = 0; id < std::ssize(subject.trace.lanes()); ++id) {
    Lane lane = subject.trace.lane(id);
    const int device = subject.recording.device_of_lane[id];
    const int stream = subject.graph.stream_of_lane[id];
    if (device >= 0 && (lane.kind == LaneKind::copy_to_device || lane.kind == LaneKind::copy_to_host)) {
      if (lane.peak_bytes_per_second > 0) {
        const double rate =
            link_rates(subject.cards[device], what_if)[lane.kind == LaneKind::copy_to_host ? 1 : 0];
        lane.peak_bytes_per_second = (rate > 0 ? rate : lane.peak_bytes_per_second) * what_if.speeds.link;
      }
      if (stream >= 0 && copies_apart[stream]) {
        lane.stream = unused_stream++;
        lane.name += ", on its own stream";
      }
    } else if (gpu && lane.kind == LaneKind::compute && lane.peak_flops_per_second > 0) {
      lane.peak_bytes_per_second = gpu->memory_bytes_per_s;
      lane.peak_flops_per_second = gpu->fp16_flops;
    }
    result.add_lane(std::move(lane));
  }
}

}  // namespace

Trace retimed(const Subject& subject, const WhatIf& what_if, const std::vector<Interval>& times,
              const std::vector<bool>& copies_apart) {
  const Trace& trace = subject.trace;
  const Dependencies& graph = subject.graph;
  Trace result;
  result.info() = trace.info();
  result.info().origin = TraceOrigin::predicted;
  result.info().title = replay_title(trace.info());
  add_lanes(result, subject, what_if, copies_apart);
  result.reserve(trace.span_count());
  const Warps warps(subject, times);
  const bool pinned = std::ranges::count(what_if.fixes, FindingKind::pageable_copies) > 0;
  for (SpanId id = 0; id < trace.span_count(); ++id) {
    Span span = trace.span(id);
    const NodeId node = graph.node_of[id];
    Interval time;
    if (node != no_node && graph.nodes[node].is_work()) {
      time = {times[node].start, times[graph.last_part(node)].end};
      // A span that began before the one ahead of it ended does so again, in proportion.
      const auto own = static_cast<double>(graph.end_of(node) - graph.nodes[node].start);
      const double scale = own > 0 ? std::min(1.0, static_cast<double>(time.length()) / own) : 0;
      time.start -= std::llround(scale * static_cast<double>(graph.nodes[node].start - span.start));
    } else {
      time = {warps.of_lane(span.lane)(span.start), warps.of_lane(span.lane)(trace.end(id))};
    }
    span.start = time.start;
    span.duration = std::max<Nanoseconds>(0, time.length());
    std::string renamed;
    if (pinned && span.pages == HostPages::pageable) {
      span.pages = HostPages::pinned;
      span.name = renamed = as_pinned(span.name);
    }
    result.add_span(span);
  }
  for (const Flow& flow : trace.flows()) result.add_flow(flow.from, flow.to);
  for (const Synchronization& wait : trace.synchronizations()) result.add_synchronization(wait);
  for (const Counter& counter : trace.counters()) {
    const CounterId id = result.add_counter({counter.name, counter.group, counter.capacity, {}});
    for (const CounterSample& sample : counter.samples)
      result.add_sample(id, warps.of_counters()(sample.time), sample.value);
  }
  return result;
}

}  // namespace spillcast::replay

#pragma once

#include <span>
#include <vector>

#include "profiler/timeline/moments.hpp"

namespace spillcast {

/// The order and the dependencies of a trace's spans, in 12 bytes a span and 4 a flow, and a recording's
/// `Moments`. The trace must outlive it, unchanged.
class TimelineIndex {
 public:
  explicit TimelineIndex(const Trace& trace);

  const Trace& trace() const { return trace_; }
  const Moments& moments() const { return moments_; }
  /// As `spans_by_lane` orders them.
  std::span<const SpanId> spans_on(LaneId lane) const { return lanes_[lane]; }
  /// A stretch of those that includes every span that meets `range`.
  std::span<const SpanId> spans_near(LaneId lane, Interval range) const;

  Waits waits_of(SpanId span) const;
  /// Of the span before it on its lane and those that flow to it, the one that ended last. Following gates
  /// always comes to an end, even where flows form a cycle.
  SpanId gate_of(SpanId span) const;
  /// The span that ends last, or `no_span` in an empty trace.
  SpanId last_span() const;
  /// The chain of gates that leads to `last`, in order of time.
  std::vector<PathStep> path_to(SpanId last) const;

 private:
  TimelineIndex(const Trace& trace, std::vector<Flow>&& rebuilt);

  void link_lane(LaneId lane);
  void index_flows(const std::vector<Flow>& rebuilt);
  std::span<const SpanId> flows_into(SpanId span) const;

  const Trace& trace_;
  Moments moments_;
  std::vector<std::vector<SpanId>> lanes_;
  std::vector<Nanoseconds> longest_on_lane_;
  /// By span: of those on its lane that had ended when it started, the last.
  std::vector<SpanId> previous_;
  std::vector<std::uint32_t> first_source_;
  std::vector<SpanId> sources_;
};

}  // namespace spillcast

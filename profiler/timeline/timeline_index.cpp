#include "profiler/timeline/timeline_index.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>
#include <unordered_set>

#include "traces/lane_order.hpp"

namespace spillcast {

TimelineIndex::TimelineIndex(const Trace& trace) : TimelineIndex(trace, {}) {}

TimelineIndex::TimelineIndex(const Trace& trace, std::vector<Flow>&& rebuilt)
    : trace_(trace),
      moments_(trace, rebuilt),
      lanes_(spans_by_lane(trace)),
      longest_on_lane_(lanes_.size()),
      previous_(trace.span_count()) {
  for (LaneId lane = 0; lane < std::ssize(lanes_); ++lane) link_lane(lane);
  index_flows(rebuilt);
}

void TimelineIndex::link_lane(LaneId lane) {
  using Ending = std::pair<Nanoseconds, SpanId>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> running;
  SpanId ended = no_span;
  for (const SpanId span : lanes_[lane]) {
    for (; !running.empty() && running.top().first <= trace_.start(span); running.pop())
      ended = running.top().second;
    previous_[span] = ended;
    running.emplace(trace_.end(span), span);
    longest_on_lane_[lane] = std::max(longest_on_lane_[lane], trace_.duration(span));
  }
}

void TimelineIndex::index_flows(const std::vector<Flow>& rebuilt) {
  first_source_.assign(trace_.span_count() + 1, 0);
  for (const std::vector<Flow>* flows : {&rebuilt, &trace_.flows()}) {
    for (const Flow& flow : *flows) ++first_source_[flow.to];
  }
  std::partial_sum(first_source_.begin(), first_source_.end(), first_source_.begin());
  sources_.resize(first_source_.back());
  for (const std::vector<Flow>* flows : {&rebuilt, &trace_.flows()}) {
    std::for_each(flows->rbegin(), flows->rend(),
                  [&](const Flow& flow) { sources_[--first_source_[flow.to]] = flow.from; });
  }
}

std::span<const SpanId> TimelineIndex::flows_into(SpanId span) const {
  return {sources_.data() + first_source_[span], sources_.data() + first_source_[span + 1]};
}

std::span<const SpanId> TimelineIndex::spans_near(LaneId lane, Interval range) const {
  const std::vector<SpanId>& spans = lanes_[lane];
  const Nanoseconds earliest =
      std::max(range.start, longest_on_lane_[lane] - max_trace_time) - longest_on_lane_[lane];
  const auto first = std::partition_point(spans.begin(), spans.end(),
                                          [&](SpanId span) { return trace_.start(span) < earliest; });
  return {first, std::partition_point(first, spans.end(),
                                      [&](SpanId span) { return trace_.start(span) <= range.end; })};
}

SpanId TimelineIndex::gate_of(SpanId span) const {
  const auto rank = [&](SpanId id) { return std::tuple(trace_.start(id), trace_.end(id), id); };
  SpanId gate = previous_[span];
  for (const SpanId source : flows_into(span)) {
    if (rank(source) < rank(span) && (gate == no_span || trace_.end(source) > trace_.end(gate)))
      gate = source;
  }
  return gate;
}

Waits TimelineIndex::waits_of(SpanId span) const {
  const bool is_rebuilt = moments_.arrival_of(span) != no_moment;
  Waits waits{.gate = is_rebuilt ? moments_.gate_of(span) : gate_of(span)};
  if (!is_rebuilt && previous_[span] != no_span) waits.spans.push_back(previous_[span]);
  std::unordered_set<SpanId> listed(waits.spans.begin(), waits.spans.end());
  for (const SpanId source : flows_into(span)) {
    if (listed.insert(source).second) waits.spans.push_back(source);
  }
  if (waits.gate != no_span)
    waits.gap = std::max<Nanoseconds>(0, trace_.start(span) - trace_.end(waits.gate));
  return waits;
}

SpanId TimelineIndex::last_span() const {
  SpanId span = trace_.span_count() - 1;
  while (span != no_span && trace_.end(span) != trace_.extent().end) --span;
  return span;
}

std::vector<PathStep> TimelineIndex::path_to(SpanId last) const {
  if (moments_.size() > 0) return moments_.path_to(trace_, last);
  std::vector<PathStep> path;
  Nanoseconds next_start = max_trace_time;
  for (SpanId span = last; span != no_span;) {
    const SpanId gate = gate_of(span);
    const Nanoseconds start = trace_.start(span);
    const Nanoseconds ready = gate == no_span ? trace_.extent().start : std::min(start, trace_.end(gate));
    path.push_back({span, start - ready, std::min(trace_.end(span), next_start) - start});
    next_start = start;
    span = gate;
  }
  std::reverse(path.begin(), path.end());
  return path;
}

}  // namespace spillcast

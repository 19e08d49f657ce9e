#include "traces/lane_order.hpp"

#include <algorithm>
#include <tuple>

namespace spillcast {

void sort_by_start(std::vector<SpanId>& spans, const Trace& trace) {
  const auto tie_break = [&](SpanId id) { return std::tuple(trace.duration(id) > 0, -trace.end(id), id); };
  const auto before = [&](SpanId a, SpanId b) {
    return trace.start(a) != trace.start(b) ? trace.start(a) < trace.start(b) : tie_break(a) < tie_break(b);
  };
  if (!std::is_sorted(spans.begin(), spans.end(), before)) std::sort(spans.begin(), spans.end(), before);
}

std::vector<std::vector<SpanId>> spans_by_lane(const Trace& trace) {
  std::vector<std::size_t> counts(trace.lanes().size());
  for (SpanId id = 0; id < trace.span_count(); ++id) ++counts[trace.lane_of(id)];
  std::vector<std::vector<SpanId>> lanes(counts.size());
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane].reserve(counts[lane]);
  for (SpanId id = 0; id < trace.span_count(); ++id) lanes[trace.lane_of(id)].push_back(id);
  for (std::vector<SpanId>& spans : lanes) sort_by_start(spans, trace);
  return lanes;
}

}  // namespace spillcast

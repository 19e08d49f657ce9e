#include "api/timeline.hpp"

#include "profiler/timeline/summary.hpp"

namespace spillcast {

Timeline::Timeline(const Trace& trace) : index_(std::make_shared<TimelineIndex>(trace)) {}

std::span<const SpanId> Timeline::spans_on(LaneId lane) const {
  return index_->spans_on(lane);
}

TraceSummary Timeline::summary() const {
  return summary(index_->trace().extent());
}

TraceSummary Timeline::summary(Interval range) const {
  return summarise(*index_, range);
}

Exposure Timeline::exposure() const {
  return exposure_in(*index_, index_->trace().extent());
}

std::vector<LaneTotals> Timeline::totals(Interval range) const {
  return totals_in(*index_, range);
}

Waits Timeline::waits_of(SpanId span) const {
  return index_->waits_of(span);
}

std::vector<PathStep> Timeline::critical_path() const {
  return index_->path_to(index_->last_span());
}

}  // namespace spillcast

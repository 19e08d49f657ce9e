#pragma once

#include <memory>
#include <span>
#include <vector>

#include "traces/analysis.hpp"

namespace spillcast {

class TimelineIndex;

/// Answers questions about one trace, which must outlive it, unchanged. Making one sorts the spans; copies
/// share that work, and any number of threads may ask at once.
class Timeline {
 public:
  explicit Timeline(const Trace& trace);

  /// In order of start, with a span before those that it encloses.
  std::span<const SpanId> spans_on(LaneId lane) const;

  TraceSummary summary() const;
  TraceSummary summary(Interval range) const;
  Exposure exposure() const;
  /// By lane.
  std::vector<LaneTotals> totals(Interval range) const;
  Waits waits_of(SpanId span) const;
  /// From the start of the trace to the span that ends last.
  std::vector<PathStep> critical_path() const;

 private:
  std::shared_ptr<const TimelineIndex> index_;
};

}  // namespace spillcast

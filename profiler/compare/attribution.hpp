#pragma once

#include <span>
#include <vector>

#include "profiler/timeline/timeline_index.hpp"
#include "traces/comparison.hpp"

namespace spillcast {

struct MatchedTimeline {
  const TimelineIndex& index;
  std::span<const SpanId> twins;
  /// The span whose end is compared.
  SpanId last = no_span;
  Interval window;
  /// Both traces are recordings, so their `Moments` are followed rather than their spans.
  bool by_moments = false;
};

/// Shares out the difference between the two ends.
///
/// A step's *delay* is its measured end less its predicted end. That is its own extra duration, plus the
/// extra gap before it, plus the delay of its gate: the step that let it start. Where the traces disagree on
/// the gate, the delay that it inherits lies between those of the two gates, and is split in that proportion.
/// So the end's delay is handed back, from step to step, to the start. Work that was hidden in both traces
/// gets none of it, and work that came out of hiding gets only what showed.
std::vector<Cause> attribute_difference(const MatchedTimeline& predicted, const MatchedTimeline& measured);

}  // namespace spillcast

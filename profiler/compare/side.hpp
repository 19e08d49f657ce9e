#pragma once

#include <vector>

#include "profiler/compare/attribution.hpp"

namespace spillcast {

/// A span or, where two recordings are compared, one of their `Moments`.
using StepIndex = std::int32_t;
inline constexpr StepIndex no_step = -1;

/// What led up to a step in one trace: a matched step, then any unmatched work, then a gap.
struct Approach {
  /// The matched step, or `no_step` for the start of the trace.
  StepIndex anchor = no_step;
  /// The last of the unmatched work, if there is any.
  StepIndex unmatched = no_step;
  Nanoseconds unmatched_time = 0;
  Nanoseconds gap = 0;
};

/// The steps of one of two compared traces.
class ComparedSide {
 public:
  ComparedSide(const MatchedTimeline& timeline, const MatchedTimeline& other);

  std::size_t size() const { return anchors_.size(); }
  SpanId span(StepIndex step) const;
  StepIndex twin(StepIndex step) const;
  /// From the start of the window, for which `no_step` stands.
  Nanoseconds end(StepIndex step) const;
  Nanoseconds duration(StepIndex step) const { return time_of(step).length(); }
  /// Whether it is more than an instant.
  bool is_work(StepIndex step) const;

  // For these, `no_step` stands for the end of the trace.

  Approach approach(StepIndex step);
  /// Whether the gap before it is the host's own work.
  bool follows_host_work(StepIndex step) const;

 private:
  Interval time_of(StepIndex step) const;
  bool is_call(StepIndex step) const;
  StepIndex gate_of(StepIndex step) const;
  StepIndex anchor_of(StepIndex step);

  const MatchedTimeline& timeline_;
  const Trace& trace_;
  const Moments& moments_;
  const Moments& other_moments_;
  const bool by_moments_;
  StepIndex last_;
  std::vector<StepIndex> anchors_;
};

}  // namespace spillcast

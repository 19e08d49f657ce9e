#include "profiler/compare/side.hpp"

namespace spillcast {
namespace {

constexpr StepIndex unknown_anchor = -2;

}  // namespace

ComparedSide::ComparedSide(const MatchedTimeline& timeline, const MatchedTimeline& other)
    : timeline_(timeline),
      trace_(timeline.index.trace()),
      moments_(timeline.index.moments()),
      other_moments_(other.index.moments()),
      by_moments_(timeline.by_moments),
      last_(by_moments_ ? moments_.last_by(trace_, timeline.window.end) : timeline.last),
      anchors_(by_moments_ ? moments_.size() : trace_.span_count(), unknown_anchor) {}

SpanId ComparedSide::span(StepIndex step) const {
  return by_moments_ && step != no_step ? moments_[step].span : step;
}

StepIndex ComparedSide::twin(StepIndex step) const {
  if (step == no_step) return no_step;
  if (!by_moments_) return timeline_.twins[step];
  const MomentId arrival = other_moments_.arrival_of(timeline_.twins[span(step)]);
  return arrival != no_moment && Moments::is_body(step) ? arrival + 1 : arrival;
}

Interval ComparedSide::time_of(StepIndex step) const {
  return by_moments_ ? moments_[step].time : Interval{trace_.start(step), trace_.end(step)};
}

Nanoseconds ComparedSide::end(StepIndex step) const {
  return step == no_step ? 0 : time_of(step).end - timeline_.window.start;
}

StepIndex ComparedSide::gate_of(StepIndex step) const {
  return by_moments_ ? moments_[step].gate : timeline_.index.gate_of(step);
}

bool ComparedSide::is_call(StepIndex step) const {
  return trace_.label(span(step)).kind == SpanKind::driver_call;
}

bool ComparedSide::is_work(StepIndex step) const {
  return !by_moments_ || (Moments::is_body(step) && !is_call(step));
}

bool ComparedSide::follows_host_work(StepIndex step) const {
  if (!by_moments_) return false;
  if (step == no_step || is_call(step)) return true;
  // Work that starts inside its own call has waited for the driver to stage it or to load it.
  const StepIndex gate = gate_of(step);
  return gate != no_step && is_call(gate) && time_of(step).start <= trace_.end(span(gate));
}

Approach ComparedSide::approach(StepIndex step) {
  const StepIndex gate = step == no_step ? last_ : gate_of(step);
  const StepIndex anchor = anchor_of(gate);
  const Nanoseconds start = step == no_step ? timeline_.window.end : time_of(step).start;
  return {anchor, anchor == gate ? no_step : gate, end(gate) - end(anchor),
          start - timeline_.window.start - end(gate)};
}

/// The first matched step on the way back from `step`. Answers are kept, so each way is walked once.
StepIndex ComparedSide::anchor_of(StepIndex step) {
  const auto is_open = [&](StepIndex id) {
    return id != no_step && twin(id) == no_step && anchors_[id] == unknown_anchor;
  };
  StepIndex stop = step;
  while (is_open(stop)) stop = gate_of(stop);
  const StepIndex anchor = stop == no_step || twin(stop) != no_step ? stop : anchors_[stop];
  for (; step != stop; step = gate_of(step)) anchors_[step] = anchor;
  return anchor;
}

}  // namespace spillcast

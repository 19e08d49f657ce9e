#include "traces/trace.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace spillcast {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

template <class Element>
void put(std::vector<Element>& column, SpanId id, const Element& element) {
  column.resize(id);
  column.push_back(element);
}

}  // namespace

Nanoseconds to_nanoseconds(double seconds) {
  if (!(std::abs(seconds) <= to_seconds(max_trace_time))) {
    throw bad_input("", "a time of " + format_duration(seconds) + " does not fit in a trace",
                    "Trace a shorter job.");
  }
  return std::llround(seconds * 1e9);
}

LaneId Trace::add_lane(Lane lane) {
  lanes_.push_back(std::move(lane));
  return static_cast<LaneId>(lanes_.size() - 1);
}

SpanId Trace::add_span(const Span& span) {
  require(span.lane >= 0 && span.lane < std::ssize(lanes_), "a span needs a lane of its trace");
  require(span.duration >= 0, "a span cannot end before it starts");
  require(!span.step || !span.step->phase.empty(), "a step needs a phase");
  const Nanoseconds end = span.start + span.duration;
  if (starts_.empty()) extent_ = {span.start, end};
  extent_ = {std::min(extent_.start, span.start), std::max(extent_.end, end)};

  const TraceStep step = span.step.value_or(TraceStep{});
  starts_.push_back(span.start);
  ends_.push_back(end);
  lane_ids_.push_back(span.lane);
  label_ids_.push_back(labels_.intern(
      {span.name, span.category, step.phase, step.operation, span.role, span.kind, span.pages}));
  bytes_.push_back(span.bytes);
  const SpanId id = span_count() - 1;
  if (span.flops != 0) put(flops_, id, span.flops);
  if (span.correlation != 0) put(correlations_, id, span.correlation);
  if (span.step) put(step_numbers_, id, {step.iteration, step.layer, step.slice});
  return id;
}

void Trace::add_flow(SpanId from, SpanId to) {
  if (from == no_span) return;
  require(std::min(from, to) >= 0 && std::max(from, to) < span_count(), "a flow joins spans of its trace");
  flows_.push_back({from, to});
}

CounterId Trace::add_counter(Counter counter) {
  counters_.push_back(std::move(counter));
  return static_cast<CounterId>(counters_.size() - 1);
}

void Trace::add_sample(CounterId counter, Nanoseconds time, double value) {
  std::vector<CounterSample>& samples = counters_.at(counter).samples;
  require(samples.empty() || samples.back().time <= time, "a counter's samples come in order of time");
  if (!samples.empty() && samples.back().time == time) samples.pop_back();
  samples.push_back({time, value});
}

void Trace::set_rank(std::int32_t rank) {
  for (Lane& each : lanes_) each.rank = rank;
  for (Synchronization& wait : synchronizations_) wait.rank = rank;
}

void Trace::reserve(std::size_t spans) {
  starts_.reserve(spans);
  ends_.reserve(spans);
  lane_ids_.reserve(spans);
  label_ids_.reserve(spans);
  bytes_.reserve(spans);
}

Span Trace::span(SpanId id) const {
  const Label& text = label(id);
  return {start(id), duration(id),  lane_of(id), text.name, text.role,  bytes(id),
          flops(id), text.category, step(id),    text.kind, text.pages, correlation(id)};
}

std::optional<TraceStep> Trace::step(SpanId id) const {
  const Label& text = label(id);
  if (text.phase.empty()) return std::nullopt;
  const StepNumbers& numbers = step_numbers_[id];
  return TraceStep{text.phase, numbers.iteration, numbers.layer, text.operation, numbers.slice};
}

}  // namespace spillcast

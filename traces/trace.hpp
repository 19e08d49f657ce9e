#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"
#include "base/units.hpp"
#include "traces/labels.hpp"
#include "traces/role.hpp"
#include "traces/step_id.hpp"

namespace spillcast {

using Nanoseconds = std::int64_t;
using LaneId = std::int32_t;
using SpanId = std::int32_t;
using CounterId = std::int32_t;
inline constexpr SpanId no_span = -1;
/// 126 years either way, so that the difference of two times always fits.
inline constexpr Nanoseconds max_trace_time = 4'000'000'000'000'000'000;

/// Rounds to the nearest. Convert a span's start and end, and subtract: then spans that touch still do.
Nanoseconds to_nanoseconds(double seconds);
constexpr double to_seconds(Nanoseconds time) {
  return static_cast<double>(time) / 1e9;
}

struct Interval {
  Nanoseconds start = 0;
  Nanoseconds end = 0;

  Nanoseconds length() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

enum class TraceOrigin : std::uint8_t { predicted, measured, foreign };

constexpr auto names_of(TraceOrigin /*tag*/) {
  return name_list("predicted", "measured", "foreign");
}

/// A GPU that a recording names.
struct TracedGpu {
  std::int32_t rank = 0;
  std::int32_t device = 0;
  std::string name;

  bool operator==(const TracedGpu&) const = default;
};

struct TraceInfo {
  std::string title;
  TraceOrigin origin = TraceOrigin::foreign;
  std::string device;
  std::vector<std::string> notes;
  /// How often each kind of thing was dropped or repaired, by a description such as "unclosed spans".
  std::map<std::string, std::int64_t> repairs;
  /// The work went on past the last span.
  bool truncated = false;
  std::vector<TracedGpu> gpus;

  bool operator==(const TraceInfo&) const = default;
};

enum class LaneKind : std::uint8_t {
  compute,
  copy_to_device,
  copy_to_host,
  disk_read,
  disk_write,
  cpu_compute,
  host_thread,
  other
};

constexpr auto names_of(LaneKind /*tag*/) {
  return name_list("compute", "copy_to_device", "copy_to_host", "disk_read", "disk_write", "cpu_compute",
                   "host_thread", "other");
}

constexpr bool is_compute(LaneKind kind) {
  return kind == LaneKind::compute || kind == LaneKind::cpu_compute;
}

constexpr bool is_copy(LaneKind kind) {
  return kind >= LaneKind::copy_to_device && kind <= LaneKind::disk_write;
}

/// A row of the timeline. Lanes are shown in the order in which they were added.
struct Lane {
  std::string name;
  /// The device or process that it belongs to.
  std::string group;
  LaneKind kind = LaneKind::other;
  /// Zero where unknown.
  double peak_bytes_per_second = 0;
  double peak_flops_per_second = 0;
  /// In a recording: which process of the job, which of its GPUs, and which stream; -1 on the host.
  /// A stream has a lane for each `LaneKind` of its work, and runs the spans of them all in turn.
  std::int32_t rank = 0;
  std::int32_t device = -1;
  std::int64_t stream = -1;

  bool operator==(const Lane&) const = default;
};

/// One row of a trace's columns. `add_span` copies the texts; those that `span` returns view the trace.
struct Span {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  LaneId lane = 0;
  std::string_view name;
  Role role = Role::other;
  Bytes bytes = 0;
  double flops = 0;
  /// The kind of work, such as "matmul".
  std::string_view category;
  std::optional<TraceStep> step;
  SpanKind kind = SpanKind::other;
  HostPages pages = HostPages::unknown;
  /// Shared by a driver call and the GPU work that it queued, within one rank. 0 is none.
  std::int64_t correlation = 0;

  bool operator==(const Span&) const = default;
};

/// Span `to` waits for span `from`. A span also follows those before it on its lane, with no flow.
struct Flow {
  SpanId from = no_span;
  SpanId to = no_span;

  bool operator==(const Flow&) const = default;
};

/// What a driver call waited for, or made a stream wait for, where the recording says.
struct Synchronization {
  enum class Kind : std::uint8_t { stream_on_event, host_on_event, host_on_stream, host_on_device };

  Kind kind = Kind::host_on_device;
  std::int32_t rank = 0;
  std::int32_t device = -1;
  /// The call's correlation.
  std::int64_t call = 0;
  /// The stream that is made to wait, or that the host waits for.
  std::int64_t stream = -1;
  /// The correlation of the call that recorded the event, or 0; and the stream that it was recorded on, or
  /// -1.
  std::int64_t event_record = 0;
  std::int64_t event_stream = -1;

  bool operator==(const Synchronization&) const = default;
};

constexpr auto names_of(Synchronization::Kind /*tag*/) {
  return name_list("stream_on_event", "host_on_event", "host_on_stream", "host_on_device");
}

struct CounterSample {
  Nanoseconds time = 0;
  double value = 0;

  bool operator==(const CounterSample&) const = default;
};

/// A curve, such as the bytes in use in one memory. Each value holds until the next sample.
struct Counter {
  std::string name;
  std::string group;
  /// Zero where there is none.
  double capacity = 0;
  /// In order of time.
  std::vector<CounterSample> samples;

  bool operator==(const Counter&) const = default;
};

/// A timeline, in columns of 40 to 60 bytes a span. Spans may be added in any order, and may overlap on a
/// lane.
class Trace {
 public:
  TraceInfo& info() { return info_; }
  const TraceInfo& info() const { return info_; }

  LaneId add_lane(Lane lane);
  SpanId add_span(const Span& span);
  /// Does nothing if `from` is `no_span`.
  void add_flow(SpanId from, SpanId to);
  void add_synchronization(const Synchronization& wait) { synchronizations_.push_back(wait); }
  CounterId add_counter(Counter counter);
  /// Samples come in order of time. One at the time of the last replaces it.
  void add_sample(CounterId counter, Nanoseconds time, double value);
  /// Of all its lanes and synchronisations.
  void set_rank(std::int32_t rank);
  void reserve(std::size_t spans);

  const std::vector<Lane>& lanes() const { return lanes_; }
  Lane& lane(LaneId id) { return lanes_[id]; }
  const Lane& lane(LaneId id) const { return lanes_[id]; }
  const std::vector<Flow>& flows() const { return flows_; }
  const std::vector<Synchronization>& synchronizations() const { return synchronizations_; }
  const std::vector<Counter>& counters() const { return counters_; }
  const std::vector<Label>& labels() const { return labels_.all(); }
  /// From the first start to the last end of any span.
  Interval extent() const { return extent_; }

  SpanId span_count() const { return static_cast<SpanId>(starts_.size()); }
  Span span(SpanId id) const;
  Nanoseconds start(SpanId id) const { return starts_[id]; }
  Nanoseconds end(SpanId id) const { return ends_[id]; }
  Nanoseconds duration(SpanId id) const { return ends_[id] - starts_[id]; }
  LaneId lane_of(SpanId id) const { return lane_ids_[id]; }
  LaneKind kind_of(SpanId id) const { return lanes_[lane_ids_[id]].kind; }
  LabelId label_id(SpanId id) const { return label_ids_[id]; }
  const Label& label(SpanId id) const { return labels()[label_ids_[id]]; }
  Bytes bytes(SpanId id) const { return bytes_[id]; }
  double flops(SpanId id) const { return id < std::ssize(flops_) ? flops_[id] : 0; }
  std::int64_t correlation(SpanId id) const { return id < std::ssize(correlations_) ? correlations_[id] : 0; }
  std::optional<TraceStep> step(SpanId id) const;

 private:
  struct StepNumbers {
    std::int32_t iteration = 0;
    std::int32_t layer = 0;
    std::int32_t slice = 0;
  };

  TraceInfo info_;
  std::vector<Lane> lanes_;
  std::vector<Flow> flows_;
  std::vector<Synchronization> synchronizations_;
  std::vector<Counter> counters_;
  LabelTable labels_;
  Interval extent_;

  std::vector<Nanoseconds> starts_;
  std::vector<Nanoseconds> ends_;
  std::vector<LaneId> lane_ids_;
  std::vector<LabelId> label_ids_;
  std::vector<Bytes> bytes_;
  // Each of these reaches only as far as the last span that has any.
  std::vector<double> flops_;
  std::vector<std::int64_t> correlations_;
  std::vector<StepNumbers> step_numbers_;
};

}  // namespace spillcast

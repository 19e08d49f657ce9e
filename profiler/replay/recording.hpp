#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "traces/trace.hpp"

namespace spillcast::replay {

/// A time or a total plus a duration, held within `max_trace_time`. A profiler that missed a span's start
/// makes it run from 1970, and a few such spans would overflow a plain sum.
constexpr Nanoseconds capped_sum(Nanoseconds time, Nanoseconds more) {
  return time + std::clamp(more, -max_trace_time - time, max_trace_time - time);
}

/// What a span does on its stream. `graph` is a whole CUDA graph whose kernels were not traced.
enum class WorkKind : std::uint8_t {
  none,
  kernel,
  communication,
  to_device,
  to_host,
  device_memory,
  peer,
  migration,
  graph,
  disk,
  cpu,
  host
};

constexpr bool crosses_link(WorkKind kind) {
  return kind == WorkKind::to_device || kind == WorkKind::to_host;
}

constexpr bool is_gpu_activity(WorkKind kind) {
  return kind >= WorkKind::kernel && kind <= WorkKind::migration;
}

/// What a driver call does besides queueing work. Freeing memory may wait for the whole GPU.
enum class CallKind : std::uint8_t {
  other,
  blocking_copy,
  graph_launch,
  device_wait,
  stream_wait,
  event_wait,
  free,
  record_event,
  order_stream,
  poll
};

constexpr bool is_synchronization(CallKind kind) {
  return kind >= CallKind::device_wait && kind <= CallKind::free;
}

/// A trace sorted into GPUs, work and calls. The trace must outlive it.
class Recording {
 public:
  explicit Recording(const Trace& traced);

  WorkKind kind(SpanId span) const;
  CallKind call_kind(SpanId call) const { return call_kinds_[trace.label_id(call)]; }
  /// An index of `devices`, or -1.
  int device_of(SpanId span) const { return device_of_lane[trace.lane_of(span)]; }
  /// The call that queued a span of work, or `no_span`.
  SpanId call_of(SpanId span) const { return calls_of_work_[span]; }
  SpanId find_call(std::int32_t rank, std::int64_t correlation) const;
  bool has_calls() const { return !correlated_.empty(); }

  const Trace& trace;
  /// Those with any activity, in order of rank and number.
  std::vector<TracedGpu> devices;
  std::vector<int> device_of_lane;
  // By lane, each in order of start.
  std::vector<std::vector<SpanId>> work;
  std::vector<std::vector<SpanId>> calls;
  /// The program's own marks on host threads, and operators that wait for input.
  std::vector<std::vector<SpanId>> ranges;
  /// From the first GPU activity to the last. The whole trace where there is none.
  Interval window;

 private:
  struct Correlated {
    std::int32_t rank;
    SpanId call;
    std::int64_t correlation;
  };

  void sort_spans();
  void find_devices();
  void correlate();

  std::vector<WorkKind> label_kinds_;
  std::vector<CallKind> call_kinds_;
  std::vector<Correlated> correlated_;
  std::vector<SpanId> calls_of_work_;
};

/// The rank, or the machine, and the number in it of the lane's GPU.
std::pair<std::int32_t, std::int32_t> place_of(const Lane& lane);

/// Whether a span of this name is a wait for the next batch, as frameworks and users name it.
bool names_input_wait(std::string_view name);

}  // namespace spillcast::replay

#include "executor/cuda/record/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "traces/limits.hpp"

namespace spillcast::record {
namespace {

using cupti::Activity;
using cupti::Direction;
using cupti::Kind;

// The words of PyTorch's profiler, so that both kinds of recording read alike.
constexpr auto memory_names = name_list("Unknown", "Pageable", "Pinned", "Device", "Managed");
constexpr auto direction_names = name_list("DtoD", "HtoD", "DtoH", "HtoH", "PtoP");
constexpr auto categories =
    name_list("kernel", "gpu_memcpy", "gpu_memset", "cuda_runtime", "user_annotation", "overhead");

/// In the order of their lanes.
enum class Track : std::uint8_t { kernels, to_device, to_host, other_copies, calls, ranges, overhead };

struct TrackStyle {
  const char* suffix;
  LaneKind kind;
};
constexpr TrackStyle styles[] = {{"", LaneKind::compute},
                                 {" to GPU", LaneKind::copy_to_device},
                                 {" to host", LaneKind::copy_to_host},
                                 {" other copies", LaneKind::other},
                                 {"", LaneKind::host_thread},
                                 {" NVTX", LaneKind::other},
                                 {" overhead", LaneKind::other}};

Track track_of(const Activity& activity) {
  if (activity.kind == Kind::call) return Track::calls;
  if (activity.kind == Kind::range) return Track::ranges;
  if (activity.kind == Kind::overhead) return Track::overhead;
  switch (activity.direction) {
    case Direction::within_device: return Track::kernels;
    case Direction::to_device: return Track::to_device;
    case Direction::to_host: return Track::to_host;
    default: return Track::other_copies;
  }
}

struct LaneKey {
  bool on_host;
  std::uint32_t device;
  int process;
  std::uint32_t stream_or_thread;
  Track track;

  LaneKey(int owner, const Activity& activity)
      : on_host(!activity.on_device()),
        device(activity.device),
        process(owner),
        stream_or_thread(on_host ? activity.thread : activity.stream),
        track(track_of(activity)) {}
  auto operator<=>(const LaneKey&) const = default;

  Lane lane(bool several_processes) const {
    const auto [suffix, kind] = styles[static_cast<int>(track)];
    if (on_host)
      return {fmt::format("thread {}{}", stream_or_thread, suffix), fmt::format("process {}", process), kind};
    const std::string owner = several_processes ? fmt::format(" (process {})", process) : "";
    return {fmt::format("stream {}{}{}", stream_or_thread, suffix, owner), fmt::format("GPU {}", device),
            kind};
  }
};

std::string span_name(const cupti::Activities& activities, const Activity& activity) {
  const std::string_view to = memory_names[static_cast<int>(activity.to)];
  if (activity.kind == Kind::memset) return fmt::format("Memset ({})", to);
  if (activity.kind != Kind::copy) return activities.name_of(activity).substr(0, max_trace_name_bytes);
  return fmt::format("Memcpy {} ({} -> {})", direction_names[static_cast<int>(activity.direction)],
                     memory_names[static_cast<int>(activity.from)], to);
}

/// Follows one process's calls in order, and turns stream order and waits into flows.
class Dependencies {
 public:
  explicit Dependencies(Trace& trace) : trace_(trace) {}

  /// `span` is the activity's own, if it has one.
  void follow(const Activity& activity, SpanId span) {
    if (activity.correlation != correlation_) call_ = no_span;
    correlation_ = activity.correlation;
    switch (activity.kind) {
      case Kind::call: call_ = span; break;
      case Kind::kernel:
      case Kind::copy:
      case Kind::memset:
        trace_.add_flow(call_, span);
        wait_for(streams_[activity.stream], span);
        streams_[activity.stream] = {{activity.stream, span}};
        break;
      case Kind::event_record: events_[activity.event] = streams_[activity.stream]; break;
      case Kind::stream_wait: merge(events_[activity.event], streams_[activity.stream]); break;
      case Kind::event_sync: wait_for(events_[activity.event], call_); break;
      case Kind::stream_sync: wait_for(streams_[activity.stream], call_); break;
      case Kind::context_sync:
        for (const auto& [stream, frontier] : streams_) {
          if (const auto own = frontier.find(stream); own != frontier.end()) wait_for({*own}, call_);
        }
        break;
      default: break;
    }
  }

 private:
  /// The last span of each stream that a point in a stream comes after.
  using Frontier = std::map<std::uint32_t, SpanId>;

  static void merge(const Frontier& from, Frontier& into) {
    for (const auto& [stream, span] : from) into[stream] = std::max(into[stream], span);
  }

  void wait_for(const Frontier& frontier, SpanId waiter) {
    if (waiter == no_span) return;
    for (const auto& [stream, span] : frontier) {
      // Work that ended after its waiter was not waited for: it was queued by another thread, or merely
      // polled.
      if (trace_.lane_of(span) != trace_.lane_of(waiter) && trace_.end(span) <= trace_.end(waiter)) {
        trace_.add_flow(span, waiter);
      }
    }
  }

  Trace& trace_;
  std::map<std::uint32_t, Frontier> streams_;
  std::map<std::uint32_t, Frontier> events_;
  std::uint32_t correlation_ = 0;
  SpanId call_ = no_span;
};

}  // namespace

Trace to_trace(std::span<const ProcessRecording> recordings) {
  Trace trace;
  std::map<LaneKey, LaneId> lanes;
  Nanoseconds origin = INT64_MAX;
  for (const ProcessRecording& recording : recordings) {
    for (const auto& [what, count] : recording.activities.repairs) trace.info().repairs[what] += count;
    for (const Activity& activity : recording.activities.all) {
      if (!activity.is_span()) continue;
      lanes.try_emplace({recording.process, activity});
      origin = std::min(origin, activity.start);
    }
  }
  for (auto& [key, id] : lanes) id = trace.add_lane(key.lane(recordings.size() > 1));

  for (const ProcessRecording& recording : recordings) {
    Dependencies dependencies(trace);
    for (const Activity& activity : recording.activities.all) {
      SpanId span = no_span;
      if (activity.is_span()) {
        span = trace.add_span({.start = activity.start - origin,
                               .duration = activity.end - activity.start,
                               .lane = lanes.at({recording.process, activity}),
                               .name = span_name(recording.activities, activity),
                               .bytes = activity.bytes,
                               .category = categories[static_cast<int>(activity.kind)]});
      }
      dependencies.follow(activity, span);
    }
  }
  return trace;
}

}  // namespace spillcast::record

#include "executor/cuda/record/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "traces/limits.hpp"
#include "traces/stream_lanes.hpp"

namespace spillcast::record {
namespace {

using cupti::Activity;
using cupti::Direction;
using cupti::Kind;
using cupti::Memory;

// The words of PyTorch's profiler, so that both kinds of recording read alike.
constexpr auto memory_names = name_list("Unknown", "Pageable", "Pinned", "Device", "Managed");
constexpr auto direction_names = name_list("DtoD", "HtoD", "DtoH", "HtoH", "PtoP");
constexpr auto categories =
    name_list("kernel", "gpu_memcpy", "gpu_memset", "cuda_runtime", "user_annotation", "overhead");

std::string span_name(const cupti::Activities& activities, const Activity& activity) {
  const std::string_view to = memory_names[static_cast<int>(activity.to)];
  if (activity.kind == Kind::memset) return fmt::format("Memset ({})", to);
  if (activity.kind != Kind::copy) return activities.name_of(activity).substr(0, max_trace_name_bytes);
  return fmt::format("Memcpy {} ({} -> {})", direction_names[static_cast<int>(activity.direction)],
                     memory_names[static_cast<int>(activity.from)], to);
}

LaneKind lane_kind(const Activity& work) {
  if (work.kind == Kind::kernel) return LaneKind::compute;
  if (work.direction == Direction::to_device) return LaneKind::copy_to_device;
  return work.direction == Direction::to_host ? LaneKind::copy_to_host : LaneKind::other;
}

SpanKind span_kind(const Activity& activity, std::string_view name) {
  switch (activity.kind) {
    case Kind::kernel: return kind_of_kernel(name);
    case Kind::memset: return SpanKind::fill;
    case Kind::call: return SpanKind::driver_call;
    case Kind::range: return SpanKind::range;
    case Kind::copy:
      if (is_copy(lane_kind(activity))) return SpanKind::copy;
      return activity.direction == Direction::between_devices ? SpanKind::peer_copy : SpanKind::device_copy;
    default: return SpanKind::other;
  }
}

HostPages host_pages(const Activity& copy) {
  switch (copy.direction == Direction::to_device ? copy.from : copy.to) {
    case Memory::pageable: return HostPages::pageable;
    case Memory::pinned: return HostPages::pinned;
    case Memory::managed: return HostPages::managed;
    default: return HostPages::unknown;
  }
}

/// Adds one process's activities, which come in the order of its calls.
class ProcessWriter {
 public:
  ProcessWriter(Trace& trace, const ProcessRecording& recording, std::int32_t rank, Nanoseconds origin)
      : trace_(trace), recording_(recording), rank_(rank), origin_(origin) {}

  void write() {
    for (const Activity& activity : recording_.activities.all) {
      if (activity.is_span()) {
        add_span(activity);
      } else if (activity.kind == Kind::event_record) {
        last_records_[activity.event] = &activity;
      } else if (activity.kind == Kind::gpu_name) {
        gpu_names_[activity.device] = recording_.activities.name_of(activity);
      } else {
        add_wait(activity);
      }
    }
    // CUPTI names every GPU in the machine.
    TraceInfo& info = trace_.info();
    for (const auto& [device, name] : gpu_names_) {
      if (!used_gpus_.contains(device)) continue;
      info.gpus.push_back({rank_, static_cast<std::int32_t>(device), name});
      if (info.device.empty()) info.device = name;
    }
  }

 private:
  LaneId lane_of(const Activity& activity) {
    if (activity.on_device()) {
      used_gpus_.insert(activity.device);
      const auto device = static_cast<std::int32_t>(activity.device);
      return streams_.lane(trace_, {rank_, device, activity.stream, lane_kind(activity)});
    }
    const bool overhead = activity.kind == Kind::overhead;
    const auto [entry, is_new] = threads_.try_emplace({activity.thread, overhead});
    if (is_new) {
      entry->second =
          trace_.add_lane({.name = fmt::format("thread {}{}", activity.thread, overhead ? " overhead" : ""),
                           .group = fmt::format("process {}", recording_.process),
                           .kind = overhead ? LaneKind::other : LaneKind::host_thread,
                           .rank = rank_});
    }
    return entry->second;
  }

  void add_span(const Activity& activity) {
    const std::string name = span_name(recording_.activities, activity);
    const SpanKind kind = span_kind(activity, name);
    trace_.add_span({.start = activity.start - origin_,
                     .duration = activity.end - activity.start,
                     .lane = lane_of(activity),
                     .name = name,
                     .bytes = activity.bytes,
                     .category = categories[static_cast<int>(activity.kind)],
                     .kind = kind,
                     .pages = kind == SpanKind::copy ? host_pages(activity) : HostPages::unknown,
                     .correlation = activity.correlation});
  }

  void add_wait(const Activity& activity) {
    Synchronization wait{.rank = rank_, .call = activity.correlation};
    switch (activity.kind) {
      case Kind::stream_wait: wait.kind = Synchronization::Kind::stream_on_event; break;
      case Kind::event_sync: wait.kind = Synchronization::Kind::host_on_event; break;
      case Kind::stream_sync: wait.kind = Synchronization::Kind::host_on_stream; break;
      default: return trace_.add_synchronization(wait);
    }
    if (activity.kind != Kind::event_sync) wait.stream = activity.stream;
    const auto recorded = last_records_.find(activity.event);
    if (activity.kind != Kind::stream_sync && recorded != last_records_.end()) {
      wait.event_record = recorded->second->correlation;
      wait.event_stream = recorded->second->stream;
    }
    trace_.add_synchronization(wait);
  }

  Trace& trace_;
  const ProcessRecording& recording_;
  std::int32_t rank_;
  Nanoseconds origin_;
  StreamLanes streams_{"record"};
  /// By thread, and whether the lane is that of its overhead.
  std::map<std::pair<std::uint32_t, bool>, LaneId> threads_;
  /// By event.
  std::map<std::uint32_t, const Activity*> last_records_;
  std::map<std::uint32_t, std::string> gpu_names_;
  std::set<std::uint32_t> used_gpus_;
};

}  // namespace

Trace to_trace(std::span<const ProcessRecording> recordings) {
  Trace trace;
  Nanoseconds origin = INT64_MAX;
  for (const ProcessRecording& recording : recordings) {
    for (const auto& [what, count] : recording.activities.repairs) trace.info().repairs[what] += count;
    for (const Activity& activity : recording.activities.all) {
      if (activity.is_span()) origin = std::min(origin, activity.start);
    }
  }
  std::int32_t rank = 0;
  for (const ProcessRecording& recording : recordings) {
    if (!recording.activities.all.empty()) ProcessWriter(trace, recording, rank++, origin).write();
  }
  name_ranks(trace);
  return trace;
}

}  // namespace spillcast::record

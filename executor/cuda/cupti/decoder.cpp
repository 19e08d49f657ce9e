#include "executor/cuda/cupti/decoder.hpp"

namespace spillcast::cupti {
namespace {

// CUDA 12.0's structs. Later versions only add members at the end, so these read the records of any.
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using MemsetRecord = CUpti_ActivityMemset4;
using WaitRecord = CUpti_ActivitySynchronization;
using EventRecord = CUpti_ActivityCudaEvent;
using MarkerRecord = CUpti_ActivityMarker2;
using GpuRecord = CUpti_ActivityDevice4;
using OverheadRecord = CUpti_ActivityOverhead;

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

Memory memory_of(unsigned kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE: return Memory::pageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED: return Memory::pinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC:
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY: return Memory::device;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC: return Memory::managed;
    default: return Memory::unknown;
  }
}

Direction direction_of(unsigned kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return Direction::to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return Direction::to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return Direction::within_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return Direction::between_devices;
    default: return Direction::within_device;
  }
}

/// By number, since CUDA 12.0 has no names for the later ones.
const char* overhead_name(unsigned kind) {
  if (kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER) return "Compiling PTX";
  switch (kind >> 16) {
    case 4:
    case 5: return "Loading kernels";
    case 6: return "Launch queue full";
    default: return "CUPTI overhead";
  }
}

Activity timed(Kind kind, std::uint64_t start, std::uint64_t end, std::uint32_t correlation) {
  return {.start = static_cast<std::int64_t>(start),
          .end = static_cast<std::int64_t>(end),
          .correlation = correlation,
          .kind = kind};
}

template <class Record>
Activity device_work(Kind kind, const Record& record) {
  Activity work = timed(kind, record.start, record.end, record.correlationId);
  work.device = record.deviceId;
  work.stream = record.streamId;
  if constexpr (requires { record.bytes; }) work.bytes = static_cast<std::int64_t>(record.bytes);
  return work;
}

template <class Record>
Activity copy_of(const Record& record) {
  Activity copy = device_work(Kind::copy, record);
  copy.direction = direction_of(record.copyKind);
  copy.from = memory_of(record.srcKind);
  copy.to = memory_of(record.dstKind);
  // Where the runtime made the copy, only this id leads to the call that the program made.
  if constexpr (requires { record.runtimeCorrelationId; }) {
    if (record.runtimeCorrelationId != 0) copy.correlation = record.runtimeCorrelationId;
  }
  return copy;
}

Activity memset_of(const MemsetRecord& record) {
  Activity fill = device_work(Kind::memset, record);
  fill.to = memory_of(record.memoryKind);
  return fill;
}

std::optional<Activity> wait_of(const WaitRecord& record) {
  Activity wait = timed(Kind::stream_wait, record.start, record.end, record.correlationId);
  wait.stream = record.streamId;
  wait.event = record.cudaEventId;
  switch (record.type) {
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT: break;
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE: wait.kind = Kind::event_sync; break;
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE: wait.kind = Kind::stream_sync; break;
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE: wait.kind = Kind::context_sync; break;
    default: return {};
  }
  return wait;
}

Activity event_of(const EventRecord& record) {
  return {.correlation = record.correlationId,
          .stream = record.streamId,
          .event = record.eventId,
          .kind = Kind::event_record};
}

std::optional<Activity> external_id_of(const CUpti_ActivityExternalCorrelation& record) {
  if (record.externalKind != external_kind) return {};
  return Activity{.external_id = std::uint64_t{record.externalId},
                  .correlation = record.correlationId,
                  .kind = Kind::external_id};
}

Activity marker_of(const MarkerRecord& record) {
  Kind kind = Kind::range;
  if (record.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) kind = Kind::range_start;
  if (record.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) kind = Kind::range_end;
  return timed(kind, record.timestamp, record.timestamp, kind == Kind::range ? 0 : record.id);
}

/// CUPTI adds the version in which a function appeared: "cudaMemcpyAsync_v3020".
std::string_view call_name(const Library& library, const CUpti_ActivityAPI& record) {
  const auto domain =
      record.kind == CUPTI_ACTIVITY_KIND_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
  const char* text = nullptr;
  if (library.callback_name(domain, record.cbid, &text) != CUPTI_SUCCESS || !text) return "CUDA call";
  const std::string_view name = text;
  return name.substr(0, name.find('_', name.find_first_not_of('_')));
}

struct Decoder {
  const Library& library;
  NameIndex index_of;

  Activity named(Activity activity, std::string_view name, std::uint32_t thread = 0) {
    activity.name = index_of(name);
    activity.thread = thread;
    return activity;
  }

  template <class Record>
  static std::uint32_t thread_of(const Record& record) {
    return record.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD ? record.objectId.pt.threadId : 0;
  }

  std::optional<Activity> operator()(const CUpti_Activity& record) {
    switch (record.kind) {
      case CUPTI_ACTIVITY_KIND_KERNEL:
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
        const auto& kernel = as<KernelRecord>(record);
        return named(device_work(Kind::kernel, kernel), kernel.name ? kernel.name : "kernel");
      }
      case CUPTI_ACTIVITY_KIND_RUNTIME:
      case CUPTI_ACTIVITY_KIND_DRIVER: {
        const auto& call = as<CUpti_ActivityAPI>(record);
        return named(timed(Kind::call, call.start, call.end, call.correlationId), call_name(library, call),
                     call.threadId);
      }
      case CUPTI_ACTIVITY_KIND_MARKER: {
        const auto& marker = as<MarkerRecord>(record);
        return named(marker_of(marker), marker.name ? marker.name : "", thread_of(marker));
      }
      case CUPTI_ACTIVITY_KIND_OVERHEAD: {
        const auto& overhead = as<OverheadRecord>(record);
        return named(timed(Kind::overhead, overhead.start, overhead.end, 0),
                     overhead_name(overhead.overheadKind), thread_of(overhead));
      }
      case CUPTI_ACTIVITY_KIND_DEVICE: {
        const auto& gpu = as<GpuRecord>(record);
        return named({.device = gpu.id, .kind = Kind::gpu_name}, gpu.name ? gpu.name : "");
      }
      case CUPTI_ACTIVITY_KIND_MEMCPY: return copy_of(as<CopyRecord>(record));
      case CUPTI_ACTIVITY_KIND_MEMCPY2: return copy_of(as<PeerCopyRecord>(record));
      case CUPTI_ACTIVITY_KIND_MEMSET: return memset_of(as<MemsetRecord>(record));
      case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: return wait_of(as<WaitRecord>(record));
      case CUPTI_ACTIVITY_KIND_CUDA_EVENT: return event_of(as<EventRecord>(record));
      case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
        return external_id_of(as<CUpti_ActivityExternalCorrelation>(record));
      default: return {};
    }
  }
};

}  // namespace

Activities decode(const Library& library, std::span<std::uint8_t> buffer) {
  Activities activities;
  if (buffer.empty()) return activities;
  Decoder decoder{library, NameIndex(activities.names)};
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = library.next_record(buffer.data(), buffer.size(), &record)) == CUPTI_SUCCESS) {
    if (const std::optional<Activity> activity = decoder(*record)) activities.all.push_back(*activity);
  }
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
    ++activities.repairs["buffers cut short by an unfinished record"];
  return activities;
}

}  // namespace spillcast::cupti

#include "tests/cuda_double/cupti/records.hpp"

#include <cupti_callbacks.h>
#include <cupti_runtime_cbid.h>

#include <string>

namespace spillcast::cuda_double {
namespace {

template <class Record>
Record timed(CUpti_ActivityKind kind, const Report& report) {
  Record record{};
  record.kind = kind;
  record.correlationId = report.correlation;
  if constexpr (requires { record.streamId; }) record.streamId = report.stream;
  if constexpr (requires { record.bytes; }) record.bytes = report.bytes;
  if constexpr (requires { record.start; }) {
    record.start = report.start;
    record.end = report.end;
  }
  return record;
}

std::uint8_t memory_kind(MemoryKind kind) {
  constexpr std::uint8_t kinds[] = {CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                    CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED};
  return kinds[static_cast<int>(kind)];
}

CopyRecord copy_record(const Report& report) {
  constexpr std::uint8_t directions[2][2] = {
      {CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
      {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD}};
  auto record = timed<CopyRecord>(CUPTI_ACTIVITY_KIND_MEMCPY, report);
  record.copyKind = directions[report.from >= MemoryKind::device][report.to >= MemoryKind::device];
  record.srcKind = memory_kind(report.from);
  record.dstKind = memory_kind(report.to);
  return record;
}

CUpti_ActivityAPI call_record(const Report& report, std::uint32_t thread) {
  auto record = timed<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_RUNTIME, report);
  record.threadId = thread;
  // cuBLAS shows only through the launches that it makes.
  const std::string_view function = report.function;
  const std::string wanted =
      std::string(function.starts_with("cublas") ? "cudaLaunchKernel" : function) + "_v";
  for (CUpti_CallbackId id = 1; id < CUPTI_RUNTIME_TRACE_CBID_SIZE && record.cbid == 0; ++id) {
    const char* name = nullptr;
    if (cuptiGetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, id, &name) != CUPTI_SUCCESS || !name) continue;
    if (std::string_view(name).starts_with(wanted)) record.cbid = id;
  }
  return record;
}

WaitRecord wait_record(const Report& report, CUpti_ActivitySynchronizationType type) {
  auto record = timed<WaitRecord>(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, report);
  record.type = type;
  record.cudaEventId = report.event;
  return record;
}

}  // namespace

RecordBuffer& RecordBuffer::add_report(const Report& report, std::uint32_t thread) {
  using enum Report::Kind;
  switch (report.kind) {
    case call: return add(call_record(report, thread));
    case copy: return add(copy_record(report));
    case kernel: {
      auto made = timed<KernelRecord>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, report);
      made.name = *report.function ? report.function : "_Z14doubled_kernelv";
      return add(made);
    }
    case fill: {
      auto made = timed<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, report);
      made.memoryKind = memory_kind(report.to);
      return add(made);
    }
    case record: {
      auto made = timed<EventRecord>(CUPTI_ACTIVITY_KIND_CUDA_EVENT, report);
      made.eventId = report.event;
      return add(made);
    }
    case wait_event: return add(wait_record(report, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT));
    case sync_event: return add(wait_record(report, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE));
    case sync_stream: return add(wait_record(report, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE));
    default: return add(wait_record(report, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE));
  }
}

RecordBuffer& RecordBuffer::add_external_id(std::uint32_t correlation, std::uint64_t id,
                                            CUpti_ExternalCorrelationKind kind) {
  return add(
      CUpti_ActivityExternalCorrelation{CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, kind, id, correlation});
}

RecordBuffer& RecordBuffer::add_gpu(std::uint32_t id, const char* name) {
  GpuRecord gpu{CUPTI_ACTIVITY_KIND_DEVICE};
  gpu.id = id;
  gpu.name = name;
  return add(gpu);
}

RecordBuffer& RecordBuffer::add_marker(CUpti_ActivityFlag flag, std::uint32_t id, std::uint64_t time,
                                       const char* name, std::uint32_t thread) {
  CUpti_ActivityMarker2 marker{CUPTI_ACTIVITY_KIND_MARKER, flag, time, id, CUPTI_ACTIVITY_OBJECT_THREAD};
  marker.objectId.pt.threadId = thread;
  marker.name = name;
  return add(marker);
}

}  // namespace spillcast::cuda_double

// The part of CUPTI that needs a driver, fed by the CUDA double. The rest comes from the real library, which
// this one links. SPILLCAST_CUPTI_DOUBLE=taken refuses subscribers, and =dropping loses every kernel's
// record.
#include <cupti_callbacks.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "tests/cuda_double/cupti/records.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

using namespace spillcast::cuda_double;

namespace {

struct Tracing {
  std::mutex mutex;
  bool subscribed = false;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::set<CUpti_ActivityKind> enabled;
  std::vector<RecordBuffer> records;
  std::size_t dropped = 0;
  std::set<std::string> range_names;
  std::uint32_t ranges = 0;
};

Tracing& tracing() {
  static Tracing& state = *new Tracing;
  return state;
}

template <class Action>
CUptiResult locked(Action action) {
  const std::lock_guard lock(tracing().mutex);
  action(tracing());
  return CUPTI_SUCCESS;
}

thread_local std::vector<std::pair<CUpti_ExternalCorrelationKind, std::uint64_t>> external_ids;
thread_local std::vector<std::uint32_t> open_ranges;

bool plays(std::string_view part) {
  const char* chosen = std::getenv("SPILLCAST_CUPTI_DOUBLE");
  return chosen && part == chosen;
}

void keep(const RecordBuffer& record) {
  const auto kind = reinterpret_cast<const CUpti_Activity*>(record.bytes.data())->kind;
  locked([&](Tracing& state) {
    if (!state.enabled.contains(kind)) return;
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && plays("dropping")) {
      ++state.dropped;
    } else {
      state.records.push_back(record);
    }
  });
}

void on_report(const Report& report) {
  if (report.kind == Report::Kind::call && !external_ids.empty()) {
    keep(RecordBuffer().add_external_id(report.correlation, external_ids.back().second,
                                        external_ids.back().first));
  }
  keep(RecordBuffer().add_report(report, gettid()));
}

int push_range(const char* name) {
  locked([&](Tracing& state) {
    name = state.range_names.insert(name).first->c_str();
    open_ranges.push_back(++state.ranges);
  });
  keep(
      RecordBuffer().add_marker(CUPTI_ACTIVITY_FLAG_MARKER_START, open_ranges.back(), now(), name, gettid()));
  return static_cast<int>(open_ranges.size()) - 1;
}

int pop_range() {
  if (open_ranges.empty()) return -1;
  keep(RecordBuffer().add_marker(CUPTI_ACTIVITY_FLAG_MARKER_END, open_ranges.back(), now(), nullptr,
                                 gettid()));
  open_ranges.pop_back();
  return static_cast<int>(open_ranges.size());
}

}  // namespace

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc /*callback*/,
                           void* /*userdata*/) {
  bool taken = plays("taken");
  locked([&](Tracing& state) { taken = taken || std::exchange(state.subscribed, true); });
  if (taken) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&tracing());
  observe(on_report);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  observe(nullptr);
  return locked([](Tracing& state) { state.subscribed = false; });
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  return locked([&](Tracing& state) {
    state.request = funcBufferRequested;
    state.complete = funcBufferCompleted;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return locked([&](Tracing& state) {
    state.enabled.insert(kind);
    if (kind == CUPTI_ACTIVITY_KIND_DEVICE)
      state.records.push_back(RecordBuffer().add_gpu(0, "CUDA test double").add_gpu(1, "an idle GPU"));
  });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return locked([&](Tracing& state) { state.enabled.erase(kind); });
}

/// Records come back last first and a few to a buffer, so that a client has to join them.
CUptiResult cuptiActivityFlushAll(std::uint32_t /*flag*/) {
  constexpr std::size_t bytes_to_fill = 4096;
  std::vector<RecordBuffer> records;
  locked([&](Tracing& state) { records.swap(state.records); });
  if (!tracing().request) return CUPTI_ERROR_INVALID_OPERATION;
  while (!records.empty()) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0;
    std::size_t max_records = 0;
    tracing().request(&buffer, &size, &max_records);
    if (size < 2 * bytes_to_fill) return CUPTI_ERROR_OUT_OF_MEMORY;
    std::size_t used = 0;
    for (; !records.empty() && used < bytes_to_fill; records.pop_back()) {
      std::memcpy(buffer + used, records.back().bytes.data(), records.back().bytes.size());
      used += records.back().bytes.size();
    }
    tracing().complete(nullptr, 0, buffer, size, used);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*streamId*/,
                                              std::size_t* dropped) {
  return locked([&](Tracing& state) { *dropped = std::exchange(state.dropped, 0); });
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind, std::uint64_t id) {
  external_ids.emplace_back(kind, id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind /*kind*/,
                                                  std::uint64_t* lastId) {
  if (external_ids.empty()) return CUPTI_ERROR_QUEUE_EMPTY;
  *lastId = external_ids.back().second;
  external_ids.pop_back();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* timestamp) {
  *timestamp = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType /*type*/) {
  return CUPTI_SUCCESS;
}

/// Of NVTX, only `nvtxRangePushA` and `nvtxRangePop` are traced.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
  *table[NVTX_CBID_CORE_RangePushA] =
      reinterpret_cast<NvtxFunctionPointer>(reinterpret_cast<void*>(push_range));
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(reinterpret_cast<void*>(pop_range));
  return 1;
}

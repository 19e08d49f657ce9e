#include "traces/chrome/kineto.hpp"

#include <algorithm>
#include <array>

namespace spillcast::kineto {
namespace {

struct Category {
  std::string_view name;
  Place place;
  SpanKind kind = SpanKind::other;
};

// The capitalised names are those of releases before 1.12.
constexpr Category categories[] = {
    {"cpu_op", Place::host, SpanKind::operation},
    {"cuda_runtime", Place::host, SpanKind::driver_call},
    {"kernel", Place::gpu, SpanKind::kernel},
    {"python_function", Place::host, SpanKind::operation},
    {"gpu_memcpy", Place::gpu, SpanKind::copy},
    {"gpu_memset", Place::gpu, SpanKind::fill},
    {"cuda_driver", Place::host, SpanKind::driver_call},
    {"user_annotation", Place::host, SpanKind::range},
    {"gpu_user_annotation", Place::gpu, SpanKind::range},
    {"cuda_sync", Place::wait},
    {"xpu_runtime", Place::host, SpanKind::driver_call},
    {"Operator", Place::host, SpanKind::operation},
    {"Runtime", Place::host, SpanKind::driver_call},
    {"Kernel", Place::gpu, SpanKind::kernel},
    {"Memcpy", Place::gpu, SpanKind::copy},
    {"Memset", Place::gpu, SpanKind::fill},
    {"Trace", Place::nowhere},
};

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <std::size_t Count>
bool contains_any(std::string_view text, const std::array<std::string_view, Count>& parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// CUDA says "HtoD" ("A" is an array on the GPU), ROCm "CopyHostToDevice", and Intel "M2D".
LaneKind direction_of(std::string_view name) {
  if (contains_any<5>(name, {"HtoD", "HtoA", "HostToDevice", "H2D", "M2D"})) return LaneKind::copy_to_device;
  if (contains_any<5>(name, {"DtoH", "AtoH", "DeviceToHost", "D2H", "D2M"})) return LaneKind::copy_to_host;
  return LaneKind::other;
}

void classify_copy(Span& span) {
  if (direction_of(span.name) == LaneKind::other) {
    span.kind = contains(span.name, "PtoP") ? SpanKind::peer_copy : SpanKind::device_copy;
  } else if (contains(span.name, "Pageable")) {
    span.pages = HostPages::pageable;
  } else if (contains(span.name, "Pinned")) {
    span.pages = HostPages::pinned;
  } else if (contains(span.name, "Managed")) {
    span.pages = HostPages::managed;
  }
}

/// CUPTI writes -1 as an unsigned number.
std::optional<std::int64_t> id_in(std::string_view text) {
  if (text.starts_with("stream ")) text.remove_prefix(7);
  const std::optional<std::int64_t> id = parse_whole(text);
  return id && *id >= 0 && *id != UINT32_MAX ? id : std::nullopt;
}

std::int32_t device_of(const ChromeEvent& event) {
  std::optional<std::int64_t> device = id_in(event.argument("device"));
  if (!device) device = id_in(event.process);
  return static_cast<std::int32_t>(std::min<std::int64_t>(device.value_or(0), INT32_MAX));
}

}  // namespace

Place classify(const ChromeEvent& event, Span& span) {
  const auto category = std::ranges::find(categories, event.category, &Category::name);
  if (category == std::end(categories)) return Place::unknown;
  if (category->place == Place::nowhere)
    return event.name.starts_with("PyTorch Profiler") ? Place::nowhere : Place::unknown;
  if (category->kind == SpanKind::operation || category->kind == SpanKind::range) {
    span.kind = event.name.starts_with("ProfilerStep#") ? SpanKind::range : category->kind;
    return category->place;
  }
  span.correlation = parse_whole(event.argument("correlation")).value_or(0);
  // Other programs have categories called "kernel" and "Runtime" too.
  if (span.correlation == 0 && !event.category.starts_with("cuda_") && !event.category.starts_with("gpu_") &&
      event.argument("stream").empty() && event.argument("device").empty()) {
    return Place::unknown;
  }
  span.kind = category->kind == SpanKind::kernel ? kind_of_kernel(event.name) : category->kind;
  if (span.kind == SpanKind::copy || span.kind == SpanKind::fill)
    span.bytes = parse_bytes(event.argument("bytes"));
  if (span.kind == SpanKind::copy) classify_copy(span);
  return category->place;
}

StreamLanes::Key lane_of(const ChromeEvent& event, const Span& span) {
  if (span.kind == SpanKind::range) return {0, device_of(event), -1, LaneKind::other, "ranges"};
  std::optional<std::int64_t> stream = id_in(event.argument("stream"));
  if (!stream) stream = id_in(event.thread);
  const bool computes = span.kind == SpanKind::kernel || span.kind == SpanKind::communication;
  return {0, device_of(event), stream.value_or(0),
          computes                      ? LaneKind::compute
          : span.kind == SpanKind::copy ? direction_of(span.name)
                                        : LaneKind::other};
}

std::optional<Synchronization> wait_of(const ChromeEvent& event) {
  // In the order of `Synchronization::Kind`.
  constexpr std::array<std::string_view, 4> names{"Stream Wait Event", "Event Sync", "Stream Sync",
                                                  "Context Sync"};
  const auto name = std::ranges::find(names, event.name);
  if (name == names.end()) return std::nullopt;
  return Synchronization{
      .kind = static_cast<Synchronization::Kind>(name - names.begin()),
      .device = device_of(event),
      .call = id_in(event.argument("correlation")).value_or(0),
      .stream = id_in(event.argument("stream")).value_or(-1),
      .event_record = id_in(event.argument("wait_on_cuda_event_record_corr_id")).value_or(0),
      .event_stream = id_in(event.argument("wait_on_stream")).value_or(-1)};
}

bool is_arrow(const ChromeEvent& event) {
  const std::string_view category = event.category;
  return category == "ac2g" || category == "async_cpu_to_gpu" || category == "fwdbwd" ||
         category == "forward_backward" || (category == "async" && event.name == "launch");
}

std::optional<MemoryLevel> memory_level(const ChromeEvent& event) {
  if (event.name != "[memory]") return std::nullopt;
  const std::optional<double> bytes = parse_real(event.argument("Total Allocated"));
  if (!bytes) return std::nullopt;
  const std::optional<std::int64_t> device = id_in(event.argument("Device Id"));
  return MemoryLevel{device ? "GPU " + std::to_string(*device) : "Host", *bytes};
}

}  // namespace spillcast::kineto

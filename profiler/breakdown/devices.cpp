#include <algorithm>
#include <array>
#include <tuple>

#include "profiler/breakdown/breakdown.hpp"
#include "traces/lane_order.hpp"

namespace spillcast::replay {
namespace {

constexpr std::array<Bytes, 6> size_bounds{0, 1, 64 * kib, mib, 16 * mib, max_bytes + 1};

/// The length of the union of the wanted spans, which are in order of start.
template <class Wanted>
Nanoseconds busy_time(const Recording& recording, const std::vector<SpanId>& spans,
                      const std::vector<WorkKind>& kinds, Wanted wanted) {
  Nanoseconds busy = 0;
  Nanoseconds until = -max_trace_time;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const Nanoseconds end = recording.trace.end(spans[index]);
    if (!wanted(kinds[index]) || end <= until) continue;
    busy += end - std::max(until, recording.trace.start(spans[index]));
    until = end;
  }
  return busy;
}

void add_times(const Recording& recording, const std::vector<SpanId>& spans,
               const std::vector<WorkKind>& kinds, DeviceProfile& device) {
  const auto busy = [&](auto wanted) { return busy_time(recording, spans, kinds, wanted); };
  const auto is_kernel = [](WorkKind kind) {
    return kind == WorkKind::kernel || kind == WorkKind::communication;
  };
  const auto is_transfer = [](WorkKind kind) { return crosses_link(kind) || kind == WorkKind::migration; };
  const auto is_exchange = [](WorkKind kind) {
    return kind == WorkKind::communication || kind == WorkKind::peer;
  };
  Nanoseconds end = -max_trace_time;
  for (const SpanId span : spans) end = std::max(end, recording.trace.end(span));
  device.span = end - recording.trace.start(spans.front());
  device.kernels = std::ranges::count_if(kinds, is_kernel);
  device.compute_busy = busy(is_kernel);
  device.communication_busy = busy(is_exchange);
  device.copy_busy = busy(is_transfer);
  device.overlap = device.compute_busy + device.copy_busy -
                   busy([&](WorkKind kind) { return is_kernel(kind) || is_transfer(kind); });

  const Nanoseconds with_exchanges =
      busy([&](WorkKind kind) { return is_kernel(kind) || is_exchange(kind); });
  const Nanoseconds with_copies = busy([](WorkKind kind) { return kind != WorkKind::device_memory; });
  const Nanoseconds all = busy([](WorkKind /*kind*/) { return true; });
  device.compute = busy([](WorkKind kind) { return kind == WorkKind::kernel; });
  device.exposed_communication = with_exchanges - device.compute;
  device.exposed_copies = with_copies - with_exchanges;
  device.other_memory = all - with_copies;
  device.idle = device.span - all;
}

void add_copies(const Trace& trace, const Card& card, const std::vector<SpanId>& spans,
                const std::vector<WorkKind>& kinds, DeviceProfile& device) {
  std::map<std::tuple<bool, HostPages, std::ptrdiff_t>, CopyClass> classes;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const SpanId span = spans[index];
    const bool migrates = kinds[index] == WorkKind::migration && is_copy(trace.kind_of(span));
    if (!crosses_link(kinds[index]) && !migrates) continue;
    const bool outward = trace.kind_of(span) == LaneKind::copy_to_host;
    const HostPages pages = migrates ? HostPages::managed : trace.label(span).pages;
    const Bytes bytes = std::clamp<Bytes>(trace.bytes(span), 0, max_bytes);
    const std::ptrdiff_t size = std::ranges::upper_bound(size_bounds, bytes) - size_bounds.begin() - 1;
    const CopyClass empty{
        !outward, pages, size_bounds[size],          size == 0 ? 0 : size_bounds[size + 1], 0,
        0,        0,     card.rated[outward ? 1 : 0]};
    CopyClass& group = classes.try_emplace({outward, pages, size}, empty).first->second;
    ++group.copies;
    group.bytes = std::min(max_bytes, group.bytes + bytes);
    group.time = capped_sum(group.time, trace.duration(span));
    if (migrates) continue;
    CopyTotal& total = outward ? device.to_host : device.to_device;
    ++total.copies;
    total.bytes = std::min(max_bytes, total.bytes.value_or(0) + bytes);
  }
  for (CopyTotal* total : {&device.to_device, &device.to_host}) {
    if (total->copies > 0 && total->bytes == 0) total->bytes.reset();
  }
  for (const auto& [key, group] : classes) device.copy_classes.push_back(group);
}

}  // namespace

std::vector<DeviceProfile> device_profiles(const Subject& subject) {
  const Recording& recording = subject.recording;
  std::vector<std::vector<SpanId>> activity(recording.devices.size());
  for (LaneId lane = 0; lane < std::ssize(recording.work); ++lane) {
    if (recording.device_of_lane[lane] < 0) continue;
    std::ranges::copy_if(recording.work[lane], std::back_inserter(activity[recording.device_of_lane[lane]]),
                         [&](SpanId span) { return is_gpu_activity(recording.kind(span)); });
  }
  std::vector<DeviceProfile> devices;
  for (std::vector<SpanId>& spans : activity) {
    const Card& card = subject.cards[devices.size()];
    devices.push_back({.gpu = recording.devices[devices.size()], .link = card.link});
    sort_by_start(spans, subject.trace);
    std::vector<WorkKind> kinds;
    kinds.reserve(spans.size());
    for (const SpanId span : spans) kinds.push_back(recording.kind(span));
    add_times(recording, spans, kinds, devices.back());
    add_copies(subject.trace, card, spans, kinds, devices.back());
  }
  return devices;
}

}  // namespace spillcast::replay

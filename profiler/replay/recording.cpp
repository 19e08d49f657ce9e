#include "profiler/replay/recording.hpp"

#include <algorithm>
#include <charconv>

#include "traces/lane_order.hpp"

namespace spillcast::replay {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// `none` leaves it to the lane.
WorkKind kind_of_label(const Label& label) {
  switch (label.kind) {
    case SpanKind::kernel: return WorkKind::kernel;
    case SpanKind::communication: return WorkKind::communication;
    case SpanKind::device_copy:
    case SpanKind::fill: return WorkKind::device_memory;
    case SpanKind::peer_copy: return WorkKind::peer;
    case SpanKind::migration: return WorkKind::migration;
    default: break;
  }
  constexpr auto exchanges = name_list("send", "all_gather", "all_reduce", "reduce_scatter");
  const bool exchange = !label.phase.empty() && std::ranges::count(exchanges, label.category) > 0;
  return exchange ? WorkKind::peer : WorkKind::none;
}

/// The first number after `word`, or 0.
std::int32_t number_after(std::string_view text, std::string_view word) {
  text.remove_prefix(std::min(text.size(), text.find_first_of("0123456789", text.find(word))));
  std::int32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// A schedule's lanes tell their place only by their group: "Host", "GPU", "Machine 1" or "Machine 1 GPU 2".

bool is_on_host(const Lane& lane) {
  return lane.device < 0 && !contains(lane.group, "GPU") &&
         (lane.group.starts_with("Host") || lane.group.starts_with("Machine"));
}

/// Takes the names of CUDA's runtime and driver, and of HIP.
CallKind call_kind_of(std::string_view name) {
  const auto has = [&](std::string_view part) { return contains(name, part); };
  if (has("StreamSynchronize")) return CallKind::stream_wait;
  if (has("EventSynchronize")) return CallKind::event_wait;
  if (has("Synchronize")) return CallKind::device_wait;
  if (has("StreamWaitEvent")) return CallKind::order_stream;
  if (has("EventRecord")) return CallKind::record_event;
  if (has("EventQuery") || has("StreamQuery")) return CallKind::poll;
  if (has("GraphLaunch")) return CallKind::graph_launch;
  if (has("Async")) return CallKind::other;
  if (has("Memcpy")) return CallKind::blocking_copy;
  return has("Free") ? CallKind::free : CallKind::other;
}

}  // namespace

std::pair<std::int32_t, std::int32_t> place_of(const Lane& lane) {
  if (lane.device >= 0) return {lane.rank, lane.device};
  return {lane.rank != 0 ? lane.rank : number_after(lane.group, "Machine"), number_after(lane.group, "GPU")};
}

bool names_input_wait(std::string_view name) {
  // A Python frame is "path.py(12): function", and a path says nothing of what the function does.
  if (const std::size_t file = name.find(".py("); file != std::string_view::npos) name.remove_prefix(file);
  std::string plain = lower_case(name.substr(0, 200));
  std::erase_if(plain, [](char letter) { return letter == '_' || letter == ' ' || letter == '-'; });
  constexpr auto words = name_list("dataload", "loaddata", "loadbatch", "getbatch", "nextbatch", "fetchbatch",
                                   "iteratorgetnext");
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(plain, word); });
}

Recording::Recording(const Trace& traced)
    : trace(traced),
      device_of_lane(traced.lanes().size(), -1),
      work(traced.lanes().size()),
      calls(traced.lanes().size()),
      ranges(traced.lanes().size()),
      window(traced.extent()) {
  for (const Label& label : trace.labels()) {
    label_kinds_.push_back(kind_of_label(label));
    call_kinds_.push_back(label.kind == SpanKind::driver_call ? call_kind_of(label.name) : CallKind::other);
  }
  sort_spans();
  find_devices();
  correlate();
}

WorkKind Recording::kind(SpanId span) const {
  if (const WorkKind known = label_kinds_[trace.label_id(span)]; known != WorkKind::none) return known;
  const Label& label = trace.label(span);
  if (label.kind != SpanKind::other && label.kind != SpanKind::copy) return WorkKind::none;
  const Lane& lane = trace.lane(trace.lane_of(span));
  switch (lane.kind) {
    case LaneKind::compute: return WorkKind::kernel;
    case LaneKind::copy_to_device: return WorkKind::to_device;
    case LaneKind::copy_to_host: return WorkKind::to_host;
    case LaneKind::disk_read:
    case LaneKind::disk_write: return WorkKind::disk;
    case LaneKind::cpu_compute: return WorkKind::cpu;
    default: break;
  }
  if (!label.phase.empty()) return WorkKind::host;
  return lane.stream >= 0 && trace.correlation(span) != 0 ? WorkKind::graph : WorkKind::none;
}

void Recording::sort_spans() {
  std::vector<bool> is_range;
  is_range.reserve(trace.labels().size());
  for (const Label& label : trace.labels()) {
    is_range.push_back(label.kind == SpanKind::range ||
                       (label.kind == SpanKind::operation && names_input_wait(label.name)));
  }
  for (SpanId span = 0; span < trace.span_count(); ++span) {
    const LaneId lane = trace.lane_of(span);
    if (trace.label(span).kind == SpanKind::driver_call) {
      calls[lane].push_back(span);
    } else if (is_range[trace.label_id(span)]) {
      if (trace.lane(lane).device < 0) ranges[lane].push_back(span);
    } else if (kind(span) != WorkKind::none) {
      work[lane].push_back(span);
    }
  }
  for (auto* lanes : {&work, &calls, &ranges}) {
    for (std::vector<SpanId>& spans : *lanes) sort_by_start(spans, trace);
  }
}

void Recording::find_devices() {
  std::map<std::pair<std::int32_t, std::int32_t>, int> indices;
  std::vector<bool> is_active(work.size());
  Interval active{max_trace_time, -max_trace_time};
  for (LaneId id = 0; id < std::ssize(work); ++id) {
    const Lane& lane = trace.lane(id);
    if (is_on_host(lane)) continue;
    for (const SpanId span : work[id]) {
      if (!is_gpu_activity(kind(span))) continue;
      is_active[id] = true;
      active = {std::min(active.start, trace.start(span)), std::max(active.end, trace.end(span))};
    }
    if (is_active[id]) indices.try_emplace(place_of(lane));
  }
  if (!indices.empty()) window = active;
  for (auto& [key, index] : indices) {
    index = static_cast<int>(devices.size());
    devices.push_back({key.first, key.second, {}});
  }
  for (const TracedGpu& gpu : trace.info().gpus) {
    const auto found = indices.find({gpu.rank, gpu.device});
    if (found != indices.end()) devices[found->second].name = gpu.name;
  }
  for (LaneId id = 0; id < std::ssize(work); ++id) {
    const Lane& lane = trace.lane(id);
    const auto found = indices.find(place_of(lane));
    if (found != indices.end() && (is_active[id] || lane.device >= 0)) device_of_lane[id] = found->second;
  }
}

void Recording::correlate() {
  std::size_t count = 0;
  for (const std::vector<SpanId>& spans : calls) count += spans.size();
  correlated_.reserve(count);
  for (LaneId lane = 0; lane < std::ssize(calls); ++lane) {
    for (const SpanId call : calls[lane]) {
      if (trace.correlation(call) != 0)
        correlated_.push_back({trace.lane(lane).rank, call, trace.correlation(call)});
    }
  }
  // Of nested calls with one correlation, the outermost stays first.
  std::ranges::stable_sort(correlated_, {},
                           [](const Correlated& entry) { return std::pair(entry.rank, entry.correlation); });
  calls_of_work_.assign(trace.span_count(), no_span);
  for (LaneId lane = 0; lane < std::ssize(work); ++lane) {
    for (const SpanId span : work[lane])
      calls_of_work_[span] = find_call(trace.lane(lane).rank, trace.correlation(span));
  }
}

SpanId Recording::find_call(std::int32_t rank, std::int64_t correlation) const {
  const auto found = std::ranges::partition_point(correlated_, [&](const Correlated& entry) {
    return entry.rank != rank ? entry.rank < rank : entry.correlation < correlation;
  });
  const bool exists = found != correlated_.end() && found->rank == rank && found->correlation == correlation;
  return exists ? found->call : no_span;
}

}  // namespace spillcast::replay

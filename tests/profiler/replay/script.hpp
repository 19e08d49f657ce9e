#pragma once

#include <map>
#include <string>
#include <tuple>

#include "api/profile.hpp"
#include "api/replay.hpp"

namespace spillcast {

/// Microseconds.
struct During {
  double start = 0;
  double end = 0;
};

/// Writes a recording by hand, as the readers would give it. Calls go to the present thread, rank and GPU.
class Script {
 public:
  explicit Script(const std::string& gpu = {}) {
    if (!gpu.empty()) trace.info().gpus.push_back({0, 0, gpu});
  }

  /// Returns its correlation.
  std::int64_t call(std::string_view name, During time) {
    add(lane(LaneKind::host_thread, -1), name, SpanKind::driver_call, time, ++correlation_);
    return correlation_;
  }

  SpanId kernel(During launch, During run, int stream = 7, std::string_view name = "kernel") {
    return unlaunched(run, stream, name, call("cudaLaunchKernel", launch));
  }

  /// A kernel with the given call, or with none.
  SpanId unlaunched(During run, int stream = 7, std::string_view name = "kernel",
                    std::int64_t correlation = 0) {
    return add(lane(LaneKind::compute, stream), name,
               name.starts_with("nccl") ? SpanKind::communication : SpanKind::kernel, run, correlation);
  }

  SpanId to_gpu(During launch, During run, Bytes bytes, int stream = 7, HostPages pages = HostPages::pinned,
                std::string_view function = "cudaMemcpyAsync") {
    return add(lane(LaneKind::copy_to_device, stream), "Memcpy HtoD", SpanKind::copy, run,
               call(function, launch), bytes, pages);
  }

  SpanId to_host(During launch, During run, Bytes bytes, int stream = 7,
                 HostPages pages = HostPages::pinned) {
    return add(lane(LaneKind::copy_to_host, stream), "Memcpy DtoH", SpanKind::copy, run,
               call("cudaMemcpyAsync", launch), bytes, pages);
  }

  void migration(During run, Bytes bytes) {
    add(lane(LaneKind::copy_to_device, -1), "Migration", SpanKind::migration, run, 0, bytes,
        HostPages::managed);
  }

  SpanId range(std::string_view name, During time) {
    return add(lane(LaneKind::host_thread, -1), name, SpanKind::range, time, 0);
  }

  // With `names_waits` off, these leave only the call, as older traces do.

  void wait_for_stream(During time, int stream = 7) {
    note({Synchronization::Kind::host_on_stream, rank, device, call("cudaStreamSynchronize", time), stream});
  }

  void wait_for_gpu(During time) {
    note({Synchronization::Kind::host_on_device, rank, device, call("cudaDeviceSynchronize", time)});
  }

  void wait_for_event(During time, std::int64_t record, int recorded_on) {
    note({Synchronization::Kind::host_on_event, rank, device, call("cudaEventSynchronize", time), -1, record,
          recorded_on});
  }

  /// Records an event on `earlier`, and makes `later` wait for it.
  void order(double time, int earlier, int later) {
    const std::int64_t record = call("cudaEventRecord", {time, time});
    note({Synchronization::Kind::stream_on_event, rank, device, call("cudaStreamWaitEvent", {time, time}),
          later, record, earlier});
  }

  /// The replayed span, in microseconds.
  double replayed(const WhatIf& what_if = {}) const { return 1e6 * replay_trace(trace, what_if).replayed_s; }

  Trace trace;
  int thread = 1;
  int rank = 0;
  int device = 0;
  bool names_waits = true;

 private:
  void note(const Synchronization& wait) {
    if (names_waits) trace.add_synchronization(wait);
  }

  LaneId lane(LaneKind kind, int stream) {
    const bool host = kind == LaneKind::host_thread;
    const auto [entry, is_new] = lanes_.try_emplace({rank, host ? thread : device, stream, kind});
    if (is_new) {
      entry->second = trace.add_lane({.name = "lane " + std::to_string(lanes_.size()),
                                      .group = host ? "process" : "GPU",
                                      .kind = kind,
                                      .rank = rank,
                                      .device = host ? -1 : device,
                                      .stream = stream});
    }
    return entry->second;
  }

  SpanId add(LaneId on, std::string_view name, SpanKind kind, During time, std::int64_t correlation,
             Bytes bytes = 0, HostPages pages = HostPages::unknown) {
    const Nanoseconds start = to_nanoseconds(time.start / 1e6);
    return trace.add_span({.start = start,
                           .duration = to_nanoseconds(time.end / 1e6) - start,
                           .lane = on,
                           .name = name,
                           .bytes = bytes,
                           .kind = kind,
                           .pages = pages,
                           .correlation = correlation});
  }

  std::map<std::tuple<int, int, int, LaneKind>, LaneId> lanes_;
  std::int64_t correlation_ = 0;
};

}  // namespace spillcast

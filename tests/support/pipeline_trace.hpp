#pragma once

#include <algorithm>

#include "traces/trace.hpp"

namespace spillcast {

inline constexpr Nanoseconds millisecond = 1'000'000;

/// Layers that are each read from disk and then computed. Times are in milliseconds.
struct Pipeline {
  /// Zero for weights that are resident.
  int read = 0;
  int compute = 0;
  int buffers = 2;
  int layers = 10;
  /// Before each compute.
  int gap = 0;
  Bytes bytes = 6'000'000;
};

inline Trace trace_of(const Pipeline& pipeline) {
  Trace trace;
  trace.reserve(2 * static_cast<std::size_t>(pipeline.layers));
  const LaneId cpu = trace.add_lane({"Compute", "CPU", LaneKind::compute});
  const LaneId disk = trace.add_lane({"Read", "Disk", LaneKind::disk_read});
  const auto after = [&](SpanId a, SpanId b) {
    return std::max(a == no_span ? 0 : trace.end(a), b == no_span ? 0 : trace.end(b));
  };
  std::vector<SpanId> computes(pipeline.buffers, no_span);
  SpanId read = no_span;
  for (int layer = 0; layer < pipeline.layers; ++layer) {
    if (pipeline.read > 0) {
      read = trace.add_span({after(read, computes[layer]), pipeline.read * millisecond, disk, "read ffn",
                             Role::weight, pipeline.bytes, 0, "", TraceStep{"decode", 0, layer, "read ffn"}});
      trace.add_flow(computes[layer], read);
    }
    computes.push_back(trace.add_span({after(read, computes.back()) + pipeline.gap * millisecond,
                                       pipeline.compute * millisecond, cpu, "ffn", Role::activation, 0, 1e9,
                                       "matmul", TraceStep{"decode", 0, layer, "ffn"}}));
    trace.add_flow(read, computes.back());
  }
  return trace;
}

}  // namespace spillcast

#include "tests/gui/samples/sample_traces.hpp"

namespace spillcast::gui {

Trace streamed_trace(TraceOrigin origin, Nanoseconds copy_time) {
  Trace trace;
  trace.info() = {.title = "Four layers", .origin = origin, .device = "a test card"};
  trace.add_lane({"GPU", "GPU", LaneKind::compute, 0, 1e12});
  trace.add_lane({"RAM to GPU", "GPU", LaneKind::copy_to_device, 20e9});
  for (int layer = 0; layer < 4; ++layer) {
    const SpanId copy = trace.add_span({layer * copy_time, copy_time, copy_lane, "load", Role::weight,
                                        100'000'000, 0, "copy", TraceStep{"decode", 0, layer, "load"}});
    trace.add_flow(copy, trace.add_span({(layer + 1) * copy_time, 4 * ms, compute_lane, "ffn", Role::weight,
                                         0, 1e9, "matmul", TraceStep{"decode", 0, layer, "ffn"}}));
  }
  trace.add_counter({"GPU memory", "GPU", 4.0 * gib, {{0, 1.0 * gib}}});
  return trace;
}

Trace trace_of_intervals(const std::vector<Interval>& intervals, LaneKind kind) {
  Trace trace;
  trace.add_lane({"lane", "", kind});
  for (const Interval& interval : intervals) trace.add_span({interval.start, interval.length(), 0, "work"});
  return trace;
}

}  // namespace spillcast::gui

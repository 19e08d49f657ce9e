#include "api/span_rates.hpp"

namespace spillcast {

SpanRates rates_of(const Trace& trace, SpanId span) {
  const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : 0; };
  const Lane& lane = trace.lane(trace.lane_of(span));
  const double seconds = to_seconds(trace.duration(span));
  const double bytes_per_s = ratio(static_cast<double>(trace.bytes(span)), seconds);
  const double flops_per_s = ratio(trace.flops(span), seconds);
  return {bytes_per_s, ratio(bytes_per_s, lane.peak_bytes_per_second), flops_per_s,
          ratio(flops_per_s, lane.peak_flops_per_second)};
}

}  // namespace spillcast

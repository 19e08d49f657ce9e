#pragma once

#include "traces/trace.hpp"

namespace spillcast {

/// How fast a span ran, and how near that is to the peak of its lane. Zero where it is not known.
struct SpanRates {
  double bytes_per_s = 0;
  double share_of_peak_bytes = 0;
  double flops_per_s = 0;
  double share_of_peak_flops = 0;
};

SpanRates rates_of(const Trace& trace, SpanId span);

}  // namespace spillcast

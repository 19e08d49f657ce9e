#pragma once

#include "profiler/findings/findings.hpp"
#include "sim/machine/link.hpp"

namespace spillcast::replay {

/// Below this size a copy costs more to start than to make.
inline constexpr Bytes small_copy = 64 * kib;
/// Fewer copies or faults are not many.
inline constexpr std::int64_t many = 32;

/// The rate of pinned copies, and what to tell the user where it is not known.
class PinnedRate {
 public:
  PinnedRate(const Subject& subject, Guessing guessing) : subject_(subject), guessing_(guessing) {}

  /// The least time for `bytes` on the link of `span`, or `fallback` if that cannot be said.
  double time(SpanId span, WorkKind way, double bytes, double fallback) {
    double rate = subject_.card_of(span).pinned_rate(way_of(way));
    unknown_ |= rate == 0;
    if (rate == 0 && guessing_ == Guessing::declared)
      rate = make_link({Slot::Kind::pcie, 3, 16}).h2d_bytes_per_s;
    return rate > 0 && bytes > 0 ? 1e9 * bytes / rate : fallback;
  }

  void explain(Fix& fix) const {
    if (!unknown_) return;
    fix.evidence += " The trace does not show the link's rate, so the saving takes it for PCIe 3.0 x16.";
    fix.not_scaled =
        "The rate of the changed copies: the trace has no large pinned copy, and names no GPU of the "
        "catalogue. Name it with --recorded-on.";
  }

 private:
  const Subject& subject_;
  Guessing guessing_;
  bool unknown_ = false;
};

}  // namespace spillcast::replay

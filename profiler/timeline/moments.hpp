#pragma once

#include <vector>

#include "traces/analysis.hpp"

namespace spillcast {

using MomentId = std::int32_t;
inline constexpr MomentId no_moment = -1;

struct Moment {
  Interval time;
  SpanId span = no_span;
  /// What let it start. Following gates always comes to an end.
  MomentId gate = no_moment;
};

/// What a timeline keeps of the dependencies that replay rebuilds from a recording: 4 bytes a span, and 48
/// more for GPU work and for calls that queue or wait.
///
/// Such a span can wait midway, so it has two moments in a row. Its *arrival* is the instant at which its
/// thread or stream reached it. Its *body* is what follows any wait: the work itself, or the call's return.
class Moments {
 public:
  /// None, unless the trace has streams. Adds every dependency between two spans to `flows`.
  Moments(const Trace& trace, std::vector<Flow>& flows);

  /// From the first GPU activity to the last.
  Interval window() const { return window_; }
  MomentId size() const { return static_cast<MomentId>(moments_.size()); }
  const Moment& operator[](MomentId id) const { return moments_[id]; }
  static bool is_body(MomentId id) { return id % 2 == 1; }
  /// Or `no_moment`.
  MomentId arrival_of(SpanId span) const {
    return span == no_span || arrivals_.empty() ? no_moment : arrivals_[span];
  }
  /// The other span that a span with moments waited for last, or `no_span`.
  SpanId gate_of(SpanId span) const;
  /// The body of the last work to end by `time`.
  MomentId last_by(const Trace& trace, Nanoseconds time) const;
  /// The chain of gates that leads to the last work that ends by `last`, and then the rest of `last`.
  std::vector<PathStep> path_to(const Trace& trace, SpanId last) const;

 private:
  Interval window_;
  std::vector<Moment> moments_;
  std::vector<MomentId> arrivals_;
};

}  // namespace spillcast

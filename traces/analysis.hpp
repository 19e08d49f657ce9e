#pragma once

#include <array>
#include <vector>

#include "traces/trace.hpp"

namespace spillcast {

// What can be said of one trace. These are only the answers: api/timeline.hpp gives them.

/// Busy times count an instant once, however many lanes are busy in it.
struct TraceSummary {
  Interval extent;
  Nanoseconds compute_busy = 0;
  Nanoseconds copy_busy = 0;
  /// The share of copy time that is hidden behind compute; 0 with no copies.
  double overlap = 0;
  /// When any copy runs that no compute hides. Sorted and disjoint.
  std::vector<Interval> exposed;
};

// The rest is not installed.

/// When copies are exposed, on the disks and then on each GPU's link.
struct Exposure {
  std::vector<std::vector<Interval>> by_path;
  std::vector<std::size_t> path_of_lane;
};

/// A span that is partly in range counts in proportion.
struct Totals {
  std::int64_t spans = 0;
  double seconds = 0;
  double bytes = 0;
  double flops = 0;
};

struct LaneTotals {
  /// Less than `all.seconds` where spans overlap.
  Nanoseconds busy = 0;
  Totals all;
  /// Indexed by `Role`.
  std::array<Totals, names_of(Role{}).size()> by_role;
};

struct Waits {
  /// The span before it on its lane, then those that flow to it.
  std::vector<SpanId> spans;
  /// The one that ended last, and so let it start.
  SpanId gate = no_span;
  /// From the gate's end to its start.
  Nanoseconds gap = 0;
};

/// The gaps and times of a critical path's steps add up to the trace's extent.
struct PathStep {
  SpanId span = no_span;
  /// Before the span, with nothing on the path running.
  Nanoseconds gap = 0;
  /// The span's duration, less any part after the next step had begun.
  Nanoseconds time = 0;

  bool operator==(const PathStep&) const = default;
};

}  // namespace spillcast

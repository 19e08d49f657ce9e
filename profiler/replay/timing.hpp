#pragma once

#include <vector>

#include "profiler/replay/dependencies.hpp"

namespace spillcast::replay {

/// The durations that a replay runs on, in nanoseconds and by node. A what-if is an edit of these.
struct Timing {
  /// From the gate's end to the start.
  std::vector<double> gap;
  /// The time of the work if it has the link to itself.
  std::vector<double> work;
  /// Calls that no longer wait. The work that they waited for still comes before all that they queue later.
  std::vector<bool> freed;
  /// Streams whose copies move to streams of their own.
  std::vector<bool> copies_apart;
  /// What each direction of a link keeps of its rate while the other runs too.
  double duplex_share = 1;
};

inline std::string time_text(double nanoseconds) {
  return format_duration(nanoseconds / 1e9);
}

/// The timing that gives the recording back.
Timing recorded_timing(const Recording& recording, const Dependencies& graph);

/// Sets the time of a span of work, keeping the proportion of its parts.
void set_work(Timing& timing, const Dependencies& graph, NodeId first, double nanoseconds);
double work_of(const Timing& timing, const Dependencies& graph, NodeId first);

/// Whether a span is a step that the simulator timed, so that its lane's peak is the very rate that it used.
bool is_simulated(const Trace& trace, SpanId span);

struct Replayed {
  /// As `Recording::window`.
  Interval window;
  /// By node. Empty unless asked for.
  std::vector<Interval> times;
};

/// Runs the dependencies on the event engine.
Replayed simulate_replay(const Recording& recording, const Dependencies& graph, Timing timing,
                         bool with_times = false);

}  // namespace spillcast::replay

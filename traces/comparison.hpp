#pragma once

#include <string>
#include <vector>

#include "traces/analysis.hpp"

namespace spillcast {

// How two traces differ. These are only the answers: api/compare.hpp gives them. The traces are called
// predicted and measured, whatever their origins, and every difference is measured minus predicted.

enum class CauseKind : std::uint8_t {
  copy_rate,
  copy_size,
  compute,
  moved,
  gaps,
  waits,
  only_measured,
  only_predicted
};

constexpr auto names_of(CauseKind /*tag*/) {
  return name_list("copy_rate", "copy_size", "compute", "moved", "gaps", "waits", "only_measured",
                   "only_predicted");
}

struct Cause {
  CauseKind kind = CauseKind::compute;
  /// "reads ran at 2.10 GB/s, not 3.00 GB/s". It holds names from the traces, unescaped.
  std::string description;
  /// The part of the difference that it explains.
  double seconds = 0;
  /// Where it explains most. One of them is `no_span` for a step with no twin.
  SpanId predicted_span = no_span;
  SpanId measured_span = no_span;
  /// That span's start, from the start of its trace: the measured one, where there is a choice.
  Nanoseconds time = 0;
};

/// At `time` from its start, the measured trace was `error` behind.
struct ErrorPoint {
  Nanoseconds time = 0;
  Nanoseconds error = 0;

  bool operator==(const ErrorPoint&) const = default;
};

struct ComparedTrace {
  TraceInfo info;
  /// What was compared: the whole trace, or up to the last matched step if either trace is truncated.
  Interval window;
  TraceSummary summary;
  /// By span: its twin in the other trace, or `no_span`.
  std::vector<SpanId> twins;
  std::int64_t steps_unmatched = 0;
};

struct Comparison {
  ComparedTrace predicted;
  ComparedTrace measured;
  /// |predicted - measured| / measured
  double total_error = 0;
  std::int64_t steps_matched = 0;
  /// Largest first, whatever the sign. They add up to `difference`.
  std::vector<Cause> causes;
  /// In order of time, from no error to `difference`, and short enough to draw.
  std::vector<ErrorPoint> build_up;
  /// What the reader should know before trusting the figures, a sentence each.
  std::vector<std::string> notes;

  std::int64_t steps_unmatched() const { return predicted.steps_unmatched + measured.steps_unmatched; }
  Nanoseconds difference() const { return measured.window.length() - predicted.window.length(); }
};

}  // namespace spillcast

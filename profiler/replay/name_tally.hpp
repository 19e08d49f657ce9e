#pragma once

#include <utility>
#include <vector>

#include "traces/trace_profile.hpp"

namespace spillcast::replay {

/// Sums times by the names of a trace's spans.
class NameTally {
 public:
  explicit NameTally(const Trace& trace) : trace_(trace), totals_(trace.labels().size()) {}

  void add(SpanId span, Nanoseconds time, std::int64_t count = 1);
  /// Longest first.
  std::vector<NamedTime> top(int most) const;

 private:
  const Trace& trace_;
  /// The count and the time, by label.
  std::vector<std::pair<std::int64_t, Nanoseconds>> totals_;
};

}  // namespace spillcast::replay

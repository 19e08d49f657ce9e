#pragma once

#include <optional>

#include "gui/layout/shown_trace.hpp"
#include "traces/comparison.hpp"

namespace spillcast::gui {

/// A span of one of a scene's traces.
struct SpanRef {
  int side = 0;
  SpanId span = no_span;

  explicit operator bool() const { return span != no_span; }
  bool operator==(const SpanRef&) const = default;
};

struct Side {
  SharedTrace shown;
  /// "Predicted", "Pinned"... `make_scene` fills in an empty one from the trace's origin.
  std::string caption;
};

/// What the timeline shows: one trace, or two and how they differ. It never changes, so threads share it.
struct Scene {
  std::vector<Side> sides;
  std::optional<Comparison> comparison;

  const ShownTrace& shown(int side) const { return *sides[side].shown; }
  const Trace& trace(int side) const { return sides[side].shown->trace; }
  /// Of the longer trace.
  Nanoseconds length() const;
  SpanRef twin_of(SpanRef span) const;
  /// From the start of its own trace.
  Nanoseconds start_of(SpanRef span) const;
  /// Whether the first is a prediction and the second is not, so that their difference is an error.
  bool checks_a_prediction() const;
};

using SharedScene = std::shared_ptr<const Scene>;

/// Takes one or two sides, and puts a prediction above a trace that is none. Slow for two.
SharedScene make_scene(std::vector<Side> sides);

}  // namespace spillcast::gui

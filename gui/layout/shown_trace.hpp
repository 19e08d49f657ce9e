#pragma once

#include <bitset>
#include <memory>

#include "api/timeline.hpp"
#include "gui/layout/curve.hpp"
#include "gui/layout/span_row.hpp"
#include "gui/layout/stages.hpp"

namespace spillcast::gui {

/// One slice of the minimap: the shares of it in which there was work, and in which a copy was exposed.
struct OverviewSlice {
  float busy = 0;
  float exposed = 0;
};

/// A trace, with all that is worked out once so that any view of it draws quickly. Slow to make.
struct ShownTrace {
  explicit ShownTrace(Trace source);
  ShownTrace(const ShownTrace&) = delete;
  ShownTrace& operator=(const ShownTrace&) = delete;

  const Trace trace;
  const Timeline timeline;
  /// Without its lists of intervals.
  TraceSummary summary;
  /// When any copy is exposed.
  Coverage exposed;
  /// By lane, from the top. A lane with no spans has none.
  std::vector<std::vector<SpanRow>> rows;
  std::vector<Nanoseconds> lane_busy;
  std::vector<Curve> curves;
  std::vector<Stage> passes;
  std::vector<Stage> layers;
  std::vector<OverviewSlice> overview;
  std::bitset<tint_count> tints;

  /// The place of the span's row among those of its lane.
  int row_of(SpanId span) const;
  /// When the copies that go the same way as this lane's are exposed.
  const Coverage& exposed_on(LaneId lane) const {
    return path_of_lane_.empty() ? exposed : exposed_by_path_[path_of_lane_[lane]];
  }

 private:
  std::vector<Coverage> exposed_by_path_;
  std::vector<std::size_t> path_of_lane_;
};

using SharedTrace = std::shared_ptr<const ShownTrace>;

SharedTrace show_trace(Trace trace);

}  // namespace spillcast::gui

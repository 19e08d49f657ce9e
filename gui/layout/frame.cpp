#include "gui/layout/frame.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "gui/layout/wording.hpp"

namespace spillcast::gui {
namespace {

constexpr int marked_causes = 5;
constexpr double cause_mark_spacing = 18;
/// The minimap shows trends, so each column is the mean of this many pixels on either side.
constexpr double overview_blur = 4;

void add_rows(TrackFrame& frame, const ViewState& view) {
  const Track& track = *frame.track;
  const std::vector<SpanRow>& rows = view.scene().shown(track.side).rows[track.index];
  const int first = std::max(0, (Regions::tracks_top - frame.y) / track.row_height);
  for (int row = first; row < track.rows && view.y_of(track, row) < view.regions().tracks_bottom; ++row) {
    const RowLight light = view.highlight ? view.highlight->light(track.side, track.index, row) : RowLight{};
    frame.rows.push_back({view.y_of(track, row), rows[row].draw(view.projection(track.side), light)});
  }
}

void add_curve(TrackFrame& frame, const ViewState& view) {
  const ShownTrace& shown = view.scene().shown(frame.track->side);
  const Curve& curve = shown.curves[frame.track->index];
  frame.heights = curve.columns(view.projection(frame.track->side), shown.trace.extent().end);
  if (const double capacity = curve.counter().capacity; capacity > 0) {
    frame.reference = static_cast<float>((capacity - curve.floor()) / (curve.ceiling() - curve.floor()));
    frame.reference_label = "capacity " + format_reading(shown.trace, curve.counter(), capacity);
  }
}

void add_error(TrackFrame& frame, const ViewState& view) {
  const Comparison& comparison = *view.scene().comparison;
  const Viewport& viewport = view.viewport();
  double lowest = 0;
  double highest = 0;
  for (const ErrorPoint& point : comparison.build_up) {
    lowest = std::min<double>(lowest, point.error);
    highest = std::max<double>(highest, point.error);
  }
  const double range = std::max(highest - lowest, 1.0);
  frame.reference = static_cast<float>(-lowest / range);
  for (int x = 0; x < viewport.width; ++x) {
    const std::optional<double> error = error_at(comparison, viewport.time_at(x + 0.5));
    frame.heights.push_back(error ? static_cast<float>((*error - lowest) / range)
                                  : std::numeric_limits<float>::quiet_NaN());
  }
  for (int rank = 0; rank < std::min<int>(marked_causes, comparison.causes.size()); ++rank) {
    const double x = viewport.x_of(static_cast<double>(comparison.causes[rank].time));
    const auto crowds = [&](const CauseMark& mark) { return std::abs(mark.x - x) < cause_mark_spacing; };
    if (x >= 0 && x <= viewport.width && std::none_of(frame.causes.begin(), frame.causes.end(), crowds)) {
      frame.causes.push_back({x, rank + 1});
    }
  }
}

TrackFrame lay_out_track(const Track& track, const ViewState& view) {
  TrackFrame frame{&track, view.y_of(track)};
  const ShownTrace& shown = view.scene().shown(track.side);
  switch (track.kind) {
    case TrackKind::title:
    case TrackKind::group: break;
    case TrackKind::passes:
      frame.stages = draw_stages(shown.trace, shown.passes, StageKind::pass, view.projection(track.side));
      break;
    case TrackKind::layers:
      frame.stages = draw_stages(shown.trace, shown.layers, StageKind::layer, view.projection(track.side));
      break;
    case TrackKind::lane: add_rows(frame, view); break;
    case TrackKind::curve: add_curve(frame, view); break;
    case TrackKind::error: add_error(frame, view); break;
  }
  return frame;
}

std::vector<OverviewSlice> overview_columns(const ViewState& view, int side) {
  const ShownTrace& shown = view.scene().shown(side);
  const Interval extent = shown.trace.extent();
  const Projection whole(view.whole(), view.origin(side));
  const double left = whole.x_of(extent.start);
  const double slices_per_pixel = shown.overview.size() / std::max(whole.x_of(extent.end) - left, 1.0);
  std::vector<OverviewSlice> columns(whole.width());
  for (int x = std::max(0, static_cast<int>(std::ceil(left))); x < whole.width(); ++x) {
    if ((x - left) * slices_per_pixel >= shown.overview.size()) break;
    const auto first = static_cast<std::size_t>(std::max(x - left - overview_blur, 0.0) * slices_per_pixel);
    const auto end = std::clamp(static_cast<std::size_t>((x - left + overview_blur) * slices_per_pixel),
                                first + 1, shown.overview.size());
    for (std::size_t slice = first; slice < end; ++slice) {
      columns[x].busy += shown.overview[slice].busy / (end - first);
      columns[x].exposed += shown.overview[slice].exposed / (end - first);
    }
  }
  return columns;
}

}  // namespace

std::optional<Outline> outline_of(const ViewState& view, SpanRef span) {
  const Track* track = span ? view.track_of(span) : nullptr;
  if (track == nullptr) return {};
  // Far enough out that a line to it still points the right way, and near enough for any painter.
  constexpr double farthest = 20'000;
  const auto x_of = [&](double time) { return std::clamp(view.viewport().x_of(time), -farthest, farthest); };
  const TimeRange range = view.range_of(span);
  const int y = view.y_of(*track, view.scene().shown(span.side).row_of(span.span));
  return Outline{x_of(range.start), x_of(range.end), y, y + track->row_height};
}

std::optional<double> error_at(const Comparison& comparison, double time) {
  const std::vector<ErrorPoint>& points = comparison.build_up;
  const auto next = std::partition_point(points.begin(), points.end(),
                                         [&](const ErrorPoint& point) { return point.time <= time; });
  if (next == points.begin() || next == points.end()) return {};
  const ErrorPoint& last = next[-1];
  return last.error + (next->error - last.error) * (time - last.time) / (next->time - last.time);
}

Frame lay_out_frame(const ViewState& view) {
  Frame frame{ruler_ticks(view.viewport())};
  for (const Track& track : view.tracks()) {
    if (view.y_of(track) >= view.regions().tracks_bottom) break;
    if (view.y_of(track, track.rows) > Regions::tracks_top)
      frame.tracks.push_back(lay_out_track(track, view));
  }
  for (int side = 0; side < std::ssize(view.scene().sides); ++side) {
    frame.exposed.push_back(view.scene().shown(side).exposed.columns(view.projection(side)));
    frame.overview.push_back(overview_columns(view, side));
  }
  frame.hovered = outline_of(view, view.hovered);
  if (const SpanRef span = view.selected()) {
    frame.selected = outline_of(view, span);
    frame.twin = outline_of(view, view.scene().twin_of(span));
    frame.gate =
        outline_of(view, {span.side, view.scene().shown(span.side).timeline.waits_of(span.span).gate});
  }
  return frame;
}

}  // namespace spillcast::gui

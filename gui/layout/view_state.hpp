#pragma once

#include "gui/layout/highlight.hpp"
#include "gui/layout/tracks.hpp"

namespace spillcast::gui {

/// A stretch of the shared axis, in nanoseconds.
struct TimeRange {
  double start = 0;
  double end = 0;

  bool operator==(const TimeRange&) const = default;
};

struct LegendEntry {
  enum class Kind : std::uint8_t { tint, hidden, exposed };
  Kind kind = Kind::tint;
  Tint tint = Tint::other;
  std::string_view label;
  /// In pixels from the legend's top left corner.
  int x = 0;
  int y = 0;
};

/// The parts of the timeline's area, in pixels: the minimap, the ruler, the tracks and the legend from top to
/// bottom, with the tracks' names in a gutter on the left.
struct Regions {
  static constexpr int minimap_bottom = 34;
  static constexpr int tracks_top = minimap_bottom + 24;
  static constexpr int legend_line = 20;

  int width = 0;
  int height = 0;
  int gutter = 0;
  int tracks_bottom = 0;
  std::vector<LegendEntry> legend;
};

/// What lies under a point.
struct Hit {
  const Track* track = nullptr;
  SpanRef span;
};

/// What the user is looking at, and all the ways to move it. Points count from the area's top left corner.
class ViewState {
 public:
  ViewState(SharedScene scene, int width, int height);

  const Scene& scene() const { return *scene_; }
  const SharedScene& shared_scene() const { return scene_; }
  const Regions& regions() const { return regions_; }
  const Viewport& viewport() const { return viewport_; }
  const std::vector<Track>& tracks() const { return tracks_; }
  /// The view that shows everything.
  Viewport whole() const;
  /// The instant of a side's own clock that lies at zero on the axis.
  Nanoseconds origin(int side) const;
  Projection projection(int side) const { return {viewport_, origin(side)}; }
  TimeRange range_of(SpanRef span) const;

  void resize(int width, int height);
  /// Shows another scene from the same place, unless the whole of the old one was in view.
  void replace_scene(SharedScene scene);
  void set_viewport(const Viewport& viewport);
  void zoom_to(TimeRange range);
  /// Scrolls to the span and brings it into view, zooming only if it would be hard to see.
  void reveal(SpanRef span);

  int scroll() const { return scroll_; }
  int most_scroll() const;
  void scroll_to(int pixels);
  void toggle(const Track& heading);
  /// Where the top of a track's row is drawn.
  int y_of(const Track& track, int row = 0) const;
  /// Null while the span's lane is collapsed.
  const Track* track_of(SpanRef span) const;
  Hit hit(double x, double y) const;

  SpanRef selected() const { return selected_; }
  const std::optional<TimeRange>& selected_range() const { return range_; }
  /// Each replaces the other.
  void select(SpanRef span);
  void select(TimeRange range);

  /// While aligned, the upper trace is shifted so that a selected step starts together with its twin.
  bool aligned() const { return aligned_; }
  void set_aligned(bool aligned);
  Nanoseconds shift() const { return shift_; }

  std::shared_ptr<const Highlight> highlight;
  SpanRef hovered;
  /// The time under the mouse.
  std::optional<double> cursor;

 private:
  void align();

  SharedScene scene_;
  Regions regions_;
  Viewport viewport_;
  Collapsed collapsed_;
  std::vector<Track> tracks_;
  int scroll_ = 0;
  SpanRef selected_;
  std::optional<TimeRange> range_;
  bool aligned_ = false;
  Nanoseconds shift_ = 0;
};

}  // namespace spillcast::gui

#pragma once

#include <string>
#include <vector>

#include "traces/trace.hpp"

namespace spillcast::gui {

/// The stretch of the shared time axis that is on screen, in nanoseconds from the start of the traces.
struct Viewport {
  double start = 0;
  double end = 1;
  /// In pixels, which count from the left edge of the plot.
  int width = 1;

  double length() const { return end - start; }
  double x_of(double time) const { return (time - start) / length() * width; }
  double time_at(double x) const { return start + x / width * length(); }

  /// Keeps the time under `x` where it is. A factor above one zooms in.
  Viewport zoomed(double x, double factor) const;
  /// Moves the view to later times.
  Viewport panned(double pixels) const;
  /// Moved, and shortened if need be, to lie between `first` and `last`.
  Viewport within(double first, double last) const;
};

/// Traces count whole nanoseconds, so a closer view shows nothing more.
inline constexpr double shortest_view_ns = 10;

/// Maps one trace's own clock to pixels. `origin` is the instant that lies at zero on the shared axis.
class Projection {
 public:
  Projection(const Viewport& view, Nanoseconds origin)
      : origin_(origin), start_(view.start), scale_(view.width / view.length()), width_(view.width) {}

  double x_of(Nanoseconds time) const { return (static_cast<double>(time - origin_) - start_) * scale_; }
  Nanoseconds time_at(double x) const;
  double pixels_per_ns() const { return scale_; }
  int width() const { return width_; }

 private:
  Nanoseconds origin_;
  double start_;
  double scale_;
  int width_;
};

struct Tick {
  double x = 0;
  /// Empty for a minor tick.
  std::string label;
};

std::vector<Tick> ruler_ticks(const Viewport& view);

/// With the digits that tell `time` from one `resolution` later: "1.2345 s". Both are in nanoseconds.
std::string format_instant(double time, double resolution);

}  // namespace spillcast::gui

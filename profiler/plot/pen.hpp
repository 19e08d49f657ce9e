#pragma once

#include <string_view>

#include "base/drawing.hpp"

namespace spillcast::plot {

using Colour = Drawing::Colour;
using Point = Drawing::Point;

struct Area {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
};

struct Letters {
  double size = 12;
  /// Zero is the style's colour for text.
  Colour colour = 0;
  double anchor = 0;
  bool bold = false;
  double angle = 0;
  /// Longer text is cut short with an ellipsis.
  double room = 1e9;
};

/// An estimate that holds for the widest common sans-serif faces, since a file's font is not known.
double text_width(std::string_view text, double size = 12);

Colour with_opacity(Colour colour, double opacity);
/// Black or white, whichever reads on `fill`.
Colour ink_on(Colour fill);
/// From dark blue at 0 through green to yellow at 1, rising evenly in lightness.
Colour ramp(double share);

/// Adds shapes to a drawing.
class Pen {
 public:
  explicit Pen(Drawing& drawing) : drawing_(drawing) {}

  const Drawing::Style& style() const { return drawing_.style; }
  /// Colours that colour-blind readers can tell apart.
  Colour colour(std::size_t index) const;

  void line(std::vector<Point> points, Colour stroke, double width = 1);
  void polygon(std::vector<Point> points, Colour fill, Colour stroke = 0);
  void box(const Area& area, Colour fill);
  void disc(Point centre, double radius, Colour fill, Colour stroke);
  /// `middle` is halfway up the letters.
  void text(Point middle, std::string_view words, const Letters& letters = {});
  /// Eight shapes: a disc, a square, a triangle and so on.
  void symbol(int index, Point centre, double radius, Colour fill, Colour stroke);
  void cross(Point centre, double radius, Colour stroke);
  void spot(const Area& area, const std::string& note, std::int64_t id);

 private:
  Drawing& drawing_;
};

}  // namespace spillcast::plot

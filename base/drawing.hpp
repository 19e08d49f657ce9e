#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spillcast {

/// A picture that is laid out to the pixel, so that a file and a window show the same thing.
struct Drawing {
  /// 0xAARRGGBB. Zero paints nothing.
  using Colour = std::uint32_t;

  /// The size to lay out for, and the colours of all that is not data.
  struct Style {
    double width = 766;
    double height = 644;
    Colour page = 0xffffffff;
    Colour text = 0xff222222;
    Colour faint = 0xff555555;
    Colour grid = 0xffe2e2e2;
  };

  struct Point {
    double x = 0;
    double y = 0;
  };

  struct Shape {
    /// A box has two opposite corners. A disc and a text have one point, which for text is on its baseline.
    enum class Kind : std::uint8_t { line, polygon, box, disc, text };

    Kind kind = Kind::line;
    std::vector<Point> points;
    Colour fill = 0;
    Colour stroke = 0;
    double stroke_width = 1;
    /// A disc's radius, or the size of the letters.
    double size = 0;
    std::string text = {};
    bool bold = false;
    /// The share of a text's length that lies before its point.
    double anchor = 0;
    /// Degrees that a text is turned clockwise.
    double angle = 0;
  };

  /// Where the pointer finds one of the things that were plotted.
  struct Spot {
    Point least;
    Point most;
    std::string note;
    /// The place of that thing in the list that was plotted, or -1.
    std::int64_t id = -1;
  };

  Style style;
  std::string title;
  /// The lowest first.
  std::vector<Shape> shapes;
  std::vector<Spot> spots;
};

/// A whole SVG file, in which each spot's note is a tooltip.
std::string to_svg(const Drawing& drawing);

}  // namespace spillcast

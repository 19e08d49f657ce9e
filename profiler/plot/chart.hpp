#pragma once

#include <string>
#include <vector>

namespace spillcast {

struct ChartPoint {
  double x = 0;
  double y = 0;
  /// Shown when the pointer rests on the point.
  std::string note;
  bool hollow = false;
};

struct Series {
  /// For the legend.
  std::string name;
  std::vector<ChartPoint> points;
  /// A line runs through the points, in their order.
  bool joined = false;
};

struct Axis {
  std::string title;
  bool logarithmic = false;
};

struct Chart {
  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  std::vector<Series> series;
  /// Above 1, both axes get one scale, and y = x is drawn with a band of this factor on each side.
  double diagonal_band = 0;
};

/// A whole SVG file. Points that an axis cannot show, such as 0 on a logarithmic one, are left out.
std::string to_svg(const Chart& chart);

}  // namespace spillcast

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/drawing.hpp"

namespace spillcast {

struct ChartPoint {
  double x = 0;
  double y = 0;
  /// Shown when the pointer rests on the point.
  std::string note;
  bool hollow = false;
  /// It has no value, and is drawn as a cross.
  bool missing = false;
  /// Its place in `Chart::marks`, or -1.
  int mark = -1;
  /// What colours a cell.
  double shade = 0;
  /// The range of a bar's length, or of a point's height. Drawn where they differ.
  double low = 0;
  double high = 0;
  /// Written in a cell or after a bar, where there is room.
  std::string label = {};
  /// For `Drawing::Spot`.
  std::int64_t id = -1;
};

struct Series {
  /// For the legend, unless it is empty.
  std::string name;
  std::vector<ChartPoint> points;
  /// A line runs through the points, in their order.
  bool joined = false;
  /// Its place in `Chart::panels`.
  std::size_t panel = 0;
};

struct Axis {
  struct Tick {
    double value = 0;
    std::string label;
  };

  std::string title;
  bool logarithmic = false;
  /// In rising order. With none, the axis has round numbers that span the points.
  std::vector<Tick> ticks = {};
};

struct Chart {
  /// Cells and bars lie at whole numbers of `y`, and cells of `x` too. Bars run along `x`.
  enum class Kind : std::uint8_t { points, cells, bars };

  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  std::vector<Series> series;
  /// Above 1, both axes get one scale, and y = x is drawn with a band of this factor on each side.
  double diagonal_band = 0;
  Kind kind = Kind::points;
  /// The scale of the cells' colours.
  Axis shade = {};
  /// The titles of small plots that share the axes. With none there is one plot.
  std::vector<std::string> panels = {};
  /// The names of the symbols. Each place has its own shape and colour in every chart.
  std::vector<std::string> marks = {};
  // For the legend.
  std::string series_title = {};
  std::string marks_title = {};
  std::string missing_name = {};
};

/// Points that an axis cannot show, such as 0 on a logarithmic one, are left out.
Drawing draw(const Chart& chart, const Drawing::Style& style = {});

}  // namespace spillcast

#pragma once

#include "profiler/plot/scale.hpp"

namespace spillcast::plot {

/// The names of the series, each once. A name's place is its colour's.
std::vector<std::string> series_names(const Chart& chart);

/// The least and the most of the cells' shades.
std::pair<double, double> shade_range(const Chart& chart);

/// The points, cells or bars of one series.
void draw_series(Pen& pen, const Chart& chart, const Panel& panel, const Series& series);

}  // namespace spillcast::plot

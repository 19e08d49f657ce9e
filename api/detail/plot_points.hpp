#pragma once

#include "api/prediction.hpp"
#include "api/wording.hpp"
#include "profiler/plot/chart.hpp"

namespace spillcast {

/// With the bottlenecks as its marks, and no points yet.
Chart chart_of_predictions(std::string title, std::string subtitle);

/// "Overall (tokens/s)"
std::string axis_title(const FigureWording& figure);

/// The figure is its `shade`, for the caller to place. `name` heads its note.
ChartPoint chart_point(const Prediction& prediction, const FigureWording& figure, const std::string& name,
                       std::int64_t id);

/// Makes it a chart of bars, the first on top.
void set_bars(Chart& chart, std::vector<ChartPoint> points, const std::vector<std::string>& names);

}  // namespace spillcast

#pragma once

#include "profiler/plot/chart.hpp"
#include "profiler/plot/pen.hpp"

namespace spillcast::plot {

/// Explains the colours, symbols and crosses that a chart uses. It goes to the right of a wide `room` and
/// along the top of a narrow one. Returns the room that is left.
Area draw_legend(Pen& pen, const Chart& chart, const Area& room);

}  // namespace spillcast::plot

#pragma once

#include "gui/layout/frame.hpp"
#include "gui/paint/canvas.hpp"
#include "gui/paint/theme.hpp"

namespace spillcast::gui {

/// The thickness of the line under an exposed copy.
inline constexpr int exposure_line = 3;

/// Paints what a track has in the plot. The canvas's origin is the plot's left edge.
void paint_track(Canvas& canvas, const Theme& theme, const ViewState& view, const Frame& frame,
                 const TrackFrame& track);

}  // namespace spillcast::gui

#pragma once

#include "gui/layout/view_state.hpp"
#include "gui/paint/canvas.hpp"
#include "gui/paint/theme.hpp"

namespace spillcast::gui {

/// Paints every pixel of the view's area, whose top edge is at `y`. A track that is half scrolled out of view
/// spills above that edge.
void paint_timeline(Canvas& canvas, const Theme& theme, const ViewState& view, int y = 0);

}  // namespace spillcast::gui
